"""The real Gemini CLI and OpenCode, in containers with no network."""

import json
from dataclasses import dataclass

import pytest

from tests.support.scripted import call, say, steps
from tests.support.skills import DESCRIPTION, case, contains, has_skill, latest
from tests.triggering.test_trigger import with_queries

pytestmark = pytest.mark.docker


@dataclass
class Agent:
    load: str
    shell: str
    read: tuple[str, str]
    delegate: object
    report_back: object


AGENTS = {
    "gemini-cli": Agent(
        "activate_skill",
        "run_shell_command",
        ("read_file", "file_path"),
        call("invoke_agent", agent_name="generalist", prompt="Sub-task."),
        call("complete_task", result={"response": "Sub-task over."}),
    ),
    "opencode": Agent(
        "skill",
        "bash",
        ("read", "filePath"),
        call("task", subagent_type="general", description="Help", prompt="Sub-task."),
        say("Sub-task over."),
    ),
}


@pytest.mark.parametrize("name", AGENTS)
def test_a_case_runs_with_and_without_the_skill_and_is_recorded_whole(cli, model, make_skill, name):
    agent, (read, path) = AGENTS[name], AGENTS[name].read

    def shell(command):
        return call(agent.shell, command=command)

    def work(request):
        if "Do the work." not in request.text:
            return steps(shell("echo helped > sub.txt"), agent.report_back)(request)
        return steps(
            call(agent.load, name="signer") if DESCRIPTION in request.raw else shell("true"),
            shell(f"env; echo {has_skill(request)} > out.txt"),
            call(read, **{path: "absent.txt"}),
            shell("touch forbidden.txt"),
            call(read, **{path: "private.txt"}),
            agent.delegate,
            say("Which one?"),
            call(next(tool for tool in request.tools if tool.endswith("write_report")), content="All is well."),
        )(request)

    model.agent = work
    checks = [
        contains("True", path="out.txt"),
        {"type": "tool_used", "tool": "bash", "pattern": "sub.txt"},
        contains("well"),
    ]
    one = case(*checks, turns=["That one."], disallowed_tools=["Bash(touch:*)", "Read(./private.txt)"])
    one["setup"] = ["echo unread > private.txt"]
    skill = make_skill(one, config='[skill_eval.artifact]\nmode = "tool"\n')
    runs = cli("run", skill, "--agent", name, "--model", "claude-sonnet-5-6", "--effort", "low", "--json").json["runs"]

    assert [[e["passed"] for e in run["expectations"]] for run in runs] == [[True] * 3, [False, True, True]]
    assert [run["skill_loaded"] for run in runs] == [True, False]
    assert sum(run["result"]["tokens"] for run in runs) == 110 * len(model.requests)
    for request in model.requests:
        assert request.body["output_config"]["effort"] == "low"
        assert DESCRIPTION in request.raw or not has_skill(request)
        assert "scripted-key" not in request.raw
        assert "unread" not in request.text
        assert not [tool for tool in request.tools if "search" in tool and "web" in tool]
    snapshot = json.loads((latest(skill) / "eval-1/with_skill/run-1/snapshot.json").read_text())
    assert sorted(snapshot["changes"]) == ["out.txt", "sub.txt"]
    calls = [step for step in snapshot["steps"] if step["kind"] == "call"]
    assert [(step["tool"], step["failed"]) for step in calls[:5]] == [
        ("skill", False),
        ("bash", False),
        ("read_file", True),
        ("bash", True),
        ("read_file", True),
    ]
    assert "sub.txt" in next(step["input"] for step in calls if step["subagent"])


@pytest.mark.parametrize(
    ("name", "model_name"), [("gemini-cli", "openai/gpt-6.2-sol"), ("opencode", "openai-api/own/model")]
)
def test_a_trigger_probe(cli, model, make_skill, monkeypatch, name, model_name):
    for variable, value in {"OPENAI_API_KEY": "k", "OWN_API_KEY": "k", "OWN_BASE_URL": f"{model.url}/v1"}.items():
        monkeypatch.setenv(variable, value)
    model.agent = lambda request: call(AGENTS[name].load, name="signer") if "Sign this." in request.text else say("No.")
    skill = with_queries(make_skill(case()), ["Sign this."], ["Sing that."])
    result = cli("trigger", skill, "--epochs", "1", "--agent", name, "--model", model_name, "--json").json
    assert [(query["fired"], query["errors"]) for query in result["queries"]] == [(1, 0), (0, 0)]
    assert [(DESCRIPTION in request.raw, has_skill(request)) for request in model.requests] == [(True, False)] * 2
