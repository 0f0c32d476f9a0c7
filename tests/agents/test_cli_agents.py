"""The real Claude Code and Codex binaries, in containers with no network."""

import json

import pytest

from tests.support.scripted import call, codex_shell, record, say, steps
from tests.support.skills import DESCRIPTION, case, contains, has_skill, latest, skill_text, write
from tests.support.wire import Reply
from tests.triggering.test_trigger import with_queries

pytestmark = pytest.mark.docker

AGENTS = {
    "claude-code": (call("Skill", skill="signer"), lambda command: call("Bash", command=command), "anthropic"),
    "codex": (codex_shell("cat ~/.agents/skills/signer/SKILL.md", "ls"), codex_shell, "openai"),
}


@pytest.fixture(params=AGENTS)
def agent(request, model, monkeypatch, tmp_path):
    load, shell, provider = AGENTS[request.param]
    monkeypatch.setenv("OPENAI_API_KEY", "scripted-key")
    mine = {
        f"{folder}/skills/mine/SKILL.md": skill_text(name="mine", description="hostskill")
        for folder in (".claude", ".agents")
    }
    monkeypatch.setenv("HOME", str(write(tmp_path / "home", mine)))
    return load, shell, ("--agent", request.param, "--provider", provider, "--json")


def test_the_body_reaches_the_model_only_in_the_skills_arm(cli, model, make_skill, agent):
    load, shell, flags = agent

    def work(request):
        first = load if DESCRIPTION in request.raw else shell("true")
        return steps(first, shell(f"env; gh x; echo {has_skill(request)} > out.txt"), say("Which one?"), say("done"))(
            request
        )

    model.agent = work
    checks = [
        contains("True", path="out.txt"),
        {"type": "tool_used", "tool": "bash", "pattern": "out.txt"},
        contains("done"),
    ]
    skill = make_skill(
        case(*checks, {"type": "tool_used", "tool": "gh"}, turns=["That one."], mocks={"gh": [{"stdout": "ok"}]})
    )
    with_skill, baseline = cli("run", skill, *flags).json["runs"]
    assert [[e["passed"] for e in run["expectations"]] for run in (with_skill, baseline)] == [
        [True] * 4,
        [False, *[True] * 3],
    ]
    assert (with_skill["skill_loaded"], baseline["skill_loaded"]) == (True, False)
    assert with_skill["result"]["tokens"] + baseline["result"]["tokens"] == 110 * len(model.requests)
    assert with_skill["result"]["cost_usd"] > 0
    for request in model.requests:
        assert {load.tool, shell("").tool} <= set(request.tools)
        assert has_skill(request) == (DESCRIPTION in request.raw and request.turn > 0)
        assert not [word for word in ("scripted-key", "hostskill") if word in request.raw]
        assert not {"WebSearch", "web_search"} & set(request.tools)
    snapshot = json.loads((latest(skill) / "eval-1/with_skill/run-1/snapshot.json").read_text())
    assert list(snapshot["changes"]) == ["out.txt"]


def test_a_trigger_probe(cli, model, make_skill, agent):
    load, _, flags = agent
    model.agent = lambda request: load if "Sign this." in request.text else say("No need.")
    result = cli(
        "trigger", with_queries(make_skill(case()), ["Sign this."], ["Sing that."]), "--epochs", "1", *flags
    ).json
    assert [(query["fired"], query["errors"]) for query in result["queries"]] == [(1, 0), (0, 0)]
    assert [(DESCRIPTION in request.raw, has_skill(request)) for request in model.requests] == [(True, False)] * 2


def test_an_agent_that_hits_its_limit_is_graded_on_what_it_left(cli, model, make_skill, agent):
    _, shell, flags = agent
    model.agent = lambda _: shell("echo kept > kept.txt")
    checks = [contains("kept", path="kept.txt"), {"type": "tool_used", "tool": "bash"}]
    (run,) = cli("iterate", make_skill(case(*checks, limits={"turns": 2})), *flags).json["runs"]
    assert (run["limit"], run["result"]["pass_rate"], len(model.requests)) == ("turns", 1, 2)


def test_what_is_handed_in_is_graded_without_the_skills_text(cli, model, make_skill, agent):
    load, _, flags = agent
    claude = "claude-code" in flags
    tool = {"tool": "mcp__eval__write_report"} if claude else {"tool": "write_report", "namespace": "mcp__eval"}
    model.agent = steps(load, Reply(**tool, arguments={"content": "All is well."}))
    skill = make_skill(case(contains("well"), "It says `well`"), config='[skill_eval.artifact]\nmode = "tool"\n')
    (run,) = cli("iterate", skill, *flags).json["runs"]
    assert (run["result"]["pass_rate"], run["skill_loaded"]) == (1, True)
    assert tool["tool"] in model.requests[0].tools
    assert "zanzibar" not in record(model.asked("grader")[0])


def test_an_agent_that_fills_its_disk_is_graded(cli, model, make_skill):
    fill = "echo kept > kept.txt; for n in $(seq 400); do head -c 20M /dev/zero > /tmp/$n; sleep 0.2; done"
    model.agent = steps(call("Bash", command=fill))
    skill = make_skill(case(contains("kept", path="kept.txt")), config='[skill_eval.sandbox]\ndisk = "200MB"\n')
    (run,) = cli("iterate", skill, "--agent", "claude-code", "--json").json["runs"]
    assert (run["limit"], run["result"]["pass_rate"]) == ("disk", 1)
