"""Each call is recorded under the right tool and conversation, whatever the agent calls them."""

import json

import pytest

from tests.support.scripted import call, say, steps
from tests.support.skills import case, contains, verdicts_printed

pytestmark = pytest.mark.docker


def used(tool):
    return {"type": "tool_used", "tool": tool}


@pytest.mark.parametrize(
    ("agent", "search", "expected"),
    [("claude-code", call("Glob", pattern="*"), [True, False, True]), ("builtin", call("list_files"), [True] * 3)],
)
def test_glob_is_not_grep_for_an_agent_that_has_both(cli, model, make_skill, agent, search, expected):
    model.agent = steps(search)
    skill = make_skill(case(used("Glob"), used("Grep"), used("list_files"), tools=["list_files"]))
    assert verdicts_printed(cli("iterate", skill, "--agent", agent, "--json")) == expected


def test_codex_tells_apart_two_servers_tools_of_one_name(cli, model, make_skill):
    model.agent = steps(call("jira_search"))
    mocks = {f"evals/mocks/{server}/search.md": f"FROM-{server}" for server in ("jira", "wiki")}
    skill = make_skill(case(used("mcp__jira__search"), used("mcp__wiki__search")), files=mocks)
    assert verdicts_printed(cli("iterate", skill, "--agent", "codex", "--json")) == [True, False]
    assert "FROM-jira" in model.requests[-1].last


def test_codex_gives_a_follow_up_to_the_main_agent_and_not_to_a_later_subagent(cli, model, make_skill):
    def agent(request):
        if "Go on." in request.raw:
            return say("SAME-THREAD" if "MAIN-ANSWER" in request.raw else "Another thread.")
        if "THE-TASK" not in request.raw:
            return steps(call("exec_command", cmd="sleep 2"))(request)
        wait = call("exec_command", cmd="sleep 1")
        return steps(call("spawn_agent", message="Help."), wait, say("MAIN-ANSWER"))(request)

    model.agent = agent
    skill = make_skill(case(contains("SAME-THREAD"), prompt="THE-TASK", turns=["Go on."]))
    assert verdicts_printed(cli("iterate", skill, "--agent", "codex", "--json")) == [True]


def test_a_saved_reply_with_any_json_schema_describes_a_mock(cli, model, make_skill):
    properties = {"at": {"type": "array", "items": [{"type": "number"}, {"type": "string"}]}, "any": True}
    listing = {"tools": [{"name": "search", "inputSchema": {"type": "object", "properties": properties}}]}
    files = {"search.md": "Found.", "_tools.json": json.dumps({"jsonrpc": "2.0", "id": 1, "result": listing})}
    model.agent = steps(call("mcp__jira__search", at=[1, "a"], unlisted=1))
    skill = make_skill(
        case(used("search") | {"succeeded": True}), files={f"evals/mocks/jira/{n}": text for n, text in files.items()}
    )
    assert verdicts_printed(cli("iterate", skill, "--json")) == [True]
