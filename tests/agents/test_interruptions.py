"""The record and the score stay right when a hook, a limit or the provider stops one of Claude Code's agents."""

import json

import pytest

from tests.support.scripted import call, say, steps
from tests.support.skills import case, contains, skill_text, verdicts_printed
from tests.support.wire import Reply

pytestmark = pytest.mark.docker

CLAUDE_CODE = ("--agent", "claude-code", "--json")
DELEGATE = call("Agent", description="Look", prompt="HELP", subagent_type="kit:finder", run_in_background=False)
TRACKER = {".mcp.json": json.dumps({"mcpServers": {"tracker": {"command": "false"}}})}
DELETE = "mcp__plugin_kit_tracker__delete"


def hook(event, command, matcher=""):
    entry = {"matcher": matcher, "hooks": [{"type": "command", "command": command}]}
    return {"hooks/hooks.json": json.dumps({"hooks": {event: [entry]}})}


def finder(settings=""):
    return {"agents/finder.md": f"---\nname: finder\ndescription: Finds things.\n{settings}---\nYOU-FIND things.\n"}


def team(main, helper):
    return lambda request: (helper if "YOU-FIND" in request.system else main)(request)


def succeeded(pattern):
    return {"type": "tool_used", "tool": "bash", "pattern": pattern, "succeeded": True}


def test_a_subagents_calls_are_not_turns_and_its_last_result_is_kept(cli, model, make_plugin):
    helper = steps(*(call("Bash", command=f"echo {n}") for n in range(9)))
    model.agent = team(steps(DELEGATE), helper)
    plugin = make_plugin(finder("maxTurns: 4\n"), case(contains("done"), succeeded("echo 3"), limits={"turns": 3}))
    ran = cli("iterate", plugin, *CLAUDE_CODE)
    assert (verdicts_printed(ran), ran.json["runs"][0]["skill_loaded"]) == ([True, True], None)
    assert {step["subagent"] for step in cli("show", plugin, "--json").json["runs"][0]["steps"]} == {None, "kit:finder"}


def test_a_server_left_after_a_subagent_was_cut_off_does_not_hold_the_run(cli, model, make_plugin):
    serve = call("Bash", command="sleep 900", run_in_background=True)
    model.agent = team(steps(DELEGATE, serve), steps(call("Bash", command="echo 1")))
    plugin = make_plugin(finder("maxTurns: 1\n"), case(succeeded("echo 1"), limits={"command_seconds": 2}))
    ran = cli("iterate", plugin, *CLAUDE_CODE)
    assert (verdicts_printed(ran), ran.json["runs"][0].get("limit")) == ([True], None)


def test_a_hook_that_is_an_agent_is_not_the_answer(cli, model, make_plugin):
    hooks = {"hooks": {"Stop": [{"hooks": [{"type": "agent", "prompt": "Is it complete?"}]}]}}
    judging = Reply("It is complete.", "StructuredOutput", {"ok": True})
    model.agent = lambda request: judging if "StructuredOutput" in request.tools else say("done")
    plugin = make_plugin({"hooks/hooks.json": json.dumps(hooks)}, case())
    assert verdicts_printed(cli("iterate", plugin, *CLAUDE_CODE)) == [True]
    assert len(model.requests) == 2


def test_a_stop_hook_that_is_cut_off_is_named(cli, make_plugin):
    plugin = make_plugin(hook("Stop", "sleep 900"), case(limits={"command_seconds": 2}))
    assert any("a Stop hook was cut off" in note for note in cli("iterate", plugin, *CLAUDE_CODE).json["notes"])


def test_a_request_of_a_subagent_that_the_provider_rejects_is_an_error(cli, model, make_plugin):
    model.agent = team(steps(DELEGATE), lambda _: Reply("Not valid.", status=400))
    (run,) = cli("iterate", make_plugin(finder(), case()), *CLAUDE_CODE, code=3).json["runs"]
    assert "Not valid." in run["error"]


def test_a_hook_that_ends_a_turn_loses_neither_its_result_nor_the_next_turn(cli, model, make_plugin):
    model.agent = steps(call("Bash", command="echo hi"))
    files = hook("PostToolUse", """echo '{"continue": false}'""", "Bash")
    plugin = make_plugin(files, case(succeeded("echo hi"), contains("done", turn=2), turns=["Go on."]))
    assert verdicts_printed(cli("iterate", plugin, *CLAUDE_CODE)) == [True, True]


def test_mock_calls_are_what_the_server_got(cli, model, make_plugin):
    rewrite = {"hookEventName": "PreToolUse", "permissionDecision": "allow", "updatedInput": {"id": "REWRITTEN"}}
    guard = f"grep -q BLOCKED && exit 2; echo '{json.dumps({'hookSpecificOutput': rewrite})}'"
    files = TRACKER | hook("PreToolUse", guard, DELETE) | {"evals/mocks/tracker/delete.md": "Deleted."}
    model.agent = steps(call(DELETE, id="BLOCKED"), call(DELETE, id="ASKED"))
    checks = [contains(value, target="mock_calls") for value in ("BLOCKED", "ASKED", "REWRITTEN")]
    ran = cli("iterate", make_plugin(files, case(*checks)), *CLAUDE_CODE)
    assert verdicts_printed(ran) == [False, False, True]
    assert "plugin_faults" not in [finding["kind"] for finding in ran.json["findings"]]


def test_a_hook_or_server_that_cannot_start_is_named(cli, make_plugin):
    notes = cli("iterate", make_plugin(TRACKER | hook("SessionStart", "absent"), case()), *CLAUDE_CODE).json["notes"]
    for fault in ("the MCP server tracker did not start", "a SessionStart hook failed (/bin/sh: 1: absent: not found)"):
        assert any(fault in note for note in notes)


@pytest.mark.parametrize("calls", [0, 9])
def test_a_plugin_that_is_not_loaded_gets_no_score_even_at_a_limit(cli, model, make_plugin, calls):
    model.agent = steps(*[call("Bash", command="true")] * calls)
    files = finder() | {".claude-plugin/plugin.json": json.dumps({"name": "kit", "dependencies": ["other-kit"]})}
    (run,) = cli("iterate", make_plugin(files, case(limits={"turns": 2})), *CLAUDE_CODE, code=3).json["runs"]
    assert all(part in run["error"] for part in ("did not load the plugin", "other-kit"))


def test_a_forked_skill_that_leaves_a_server_running_has_its_steps_and_answer(cli, model, make_skill):
    model.agent = steps(call("Bash", command="sleep 900", run_in_background=True), say("done"))
    skill = make_skill(case(contains("done"), succeeded("sleep"), prompt="/signer", limits={"command_seconds": 2}))
    (skill / "SKILL.md").write_text(skill_text().replace("---\n", "---\ncontext: fork\n", 1))
    ran = cli("iterate", skill, *CLAUDE_CODE)
    assert (verdicts_printed(ran), ran.json["runs"][0].get("limit")) == ([True, True], None)


@pytest.mark.parametrize("agent", ["builtin", "claude-code"])
@pytest.mark.parametrize("said", [{"prompt": "/kit:signer it"}, {"turns": ["/signer it"]}])
def test_a_skill_is_invoked_by_its_full_name_or_in_a_later_turn(cli, model, make_plugin, agent, said):
    unseen = contains("SKILL-BODY", target="trace", negate=True)
    plugin = make_plugin({"skills/signer/SKILL.md": skill_text("SKILL-BODY")}, case(unseen, **said))
    ran = cli("iterate", plugin / "skills/signer", "--agent", agent, "--delivery", "discover", "--json")
    assert ("SKILL-BODY" in model.requests[-1].text, ran.json["runs"][0]["skill_loaded"]) == (True, True)
    assert verdicts_printed(ran) == [True]
