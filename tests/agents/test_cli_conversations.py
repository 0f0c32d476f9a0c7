"""What an agent CLI and its subagents did is recorded as it happened, and a provider's fault is not its answer."""

import json

import pytest

from tests.support.scripted import call, codex_shell, say, steps
from tests.support.skills import case, contains, latest, skill_text, write
from tests.support.wire import Reply

pytestmark = pytest.mark.docker

CLAUDE = ("--agent", "claude-code", "--json")


@pytest.fixture(autouse=True)
def _openai_key(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "scripted-key")


def shell(command):
    return call("Bash", command=command)


def recorded(skill):
    steps = json.loads((latest(skill) / "eval-1/with_skill/run-1/snapshot.json").read_text())["steps"]
    return [(step.get("subagent"), step.get("tool") or step["text"]) for step in steps]


def passes(run):
    return [expectation["passed"] for expectation in run["expectations"]]


def test_a_longer_subagent_is_recorded_as_one_and_may_load_the_skill(cli, model, make_skill):
    delegate = call(
        "Agent", description="Look", prompt="HELP", subagent_type="general-purpose", run_in_background=False
    )
    helper = steps(call("Skill", skill="signer"), *map(shell, ["echo a", "echo look"]), say("Notes."))
    model.agent = lambda r: (helper if "x-claude-code-agent-id" in r.headers else steps(delegate, say("MAIN")))(r)
    skill = make_skill(case(contains("MAIN"), {"type": "tool_used", "tool": "bash", "pattern": "echo look"}))
    (run,) = cli("iterate", skill, *CLAUDE).json["runs"]
    assert (passes(run), run["skill_loaded"], run["result"]["tokens"]) == ([True, True], True, 660)
    theirs = [("general-purpose", step) for step in ("skill", "bash", "bash", "Notes.")]
    assert recorded(skill) == [(None, "Agent"), *theirs, (None, "MAIN")]


def test_a_subagent_of_codex_is_recorded_as_one(cli, model, make_skill):
    spawn = Reply(
        tool="spawn_agent",
        namespace="collaboration",
        arguments={"task_name": "look", "message": "HELP", "fork_turns": "none"},
    )
    wait = Reply(tool="wait_agent", namespace="collaboration")
    helper = steps(codex_shell("echo look"), say("Notes."))
    model.agent = lambda r: (helper if "x-openai-subagent" in r.headers else steps(spawn, wait, say("MAIN")))(r)
    skill = make_skill(case(contains("MAIN"), {"type": "tool_used", "tool": "bash", "pattern": "echo look"}))
    (run,) = cli("iterate", skill, "--agent", "codex", "--provider", "openai", "--json").json["runs"]
    assert passes(run) == [True, True]
    assert [step for step in recorded(skill) if step[0]] == [("look", "bash"), ("look", "Notes.")]


def test_a_forked_skill_that_the_prompt_invokes_gets_its_arguments_and_gives_the_answer(cli, model, make_skill):
    model.agent = steps(say("Signed."))
    skill = make_skill(case(contains("Signed."), prompt="/signer a.txt", files=["a.txt"]), files={"a.txt": "a"})
    write(skill, {"SKILL.md": skill_text("Sign <$ARGUMENTS>, which has !`wc -c < $0` byte.", extra="context: fork\n")})
    (run,) = cli("iterate", skill, *CLAUDE).json["runs"]
    assert (passes(run), run["skill_loaded"]) == ([True], True)
    assert "Sign <a.txt>, which has 1 byte." in model.requests[0].text


def test_steps_from_before_a_compaction_stay_in_the_record(cli, model, make_skill):
    replies = iter([shell("echo 1"), shell("echo 2"), Reply("prompt is too long: 9 > 8", status=400), say("done")])
    compacting = lambda request: request.headers["x-claude-code-request-class"] == "compaction"  # noqa: E731
    model.agent = lambda request: say("<summary>So far.</summary>") if compacting(request) else next(replies)
    skill = make_skill(case())
    (run,) = cli("iterate", skill, *CLAUDE).json["runs"]
    assert any(map(compacting, model.requests))
    assert (passes(run), recorded(skill)) == ([True], [(None, "bash"), (None, "bash"), (None, "done")])


@pytest.mark.parametrize(("agent", "provider", "events"), [("claude-code", "anthropic", 3), ("codex", "openai", 1)])
def test_the_cli_never_sees_an_outage_or_half_a_reply(cli, model, make_skill, agent, provider, events):
    replies = iter([Reply(status=429), Reply(status=500), Reply("HALF", events=events), say("done")])
    model.agent = lambda _: next(replies)
    skill = make_skill(case())
    (run,) = cli("iterate", skill, "--agent", agent, "--provider", provider, "--json").json["runs"]
    assert (passes(run), recorded(skill)) == ([True], [(None, "done")])
    assert len({request.raw for request in model.requests}) == 1


def test_a_rejected_request_is_an_error_and_a_refusal_is_marked(cli, model, make_skill):
    model.agent = lambda r: Reply("Not valid.", status=400) if "FIRST" in r.text else Reply("No.", refused=True)
    skill = make_skill(case(prompt="FIRST"), case(prompt="SECOND"))
    cli("iterate", skill, *CLAUDE, code=3)
    rejected, refused = (
        json.loads((latest(skill) / f"eval-{n}/with_skill/run-1/run.json").read_text()) for n in (1, 2)
    )
    assert "Not valid." in rejected["error"]
    assert (refused.get("error"), refused["refused"]) == (None, True)


@pytest.mark.parametrize(
    ("agent", "name", "run_command"),
    [
        ("claude-code", "openai/gpt-6-luna", shell),
        ("claude-code", "bedrock/global.anthropic.claude-haiku-5-5", shell),
        ("codex", "anthropic/claude-haiku-5-5", lambda command: call("exec_command", cmd=command)),
    ],
)
def test_another_providers_model_is_reached_by_translation(
    cli, model, make_skill, monkeypatch, agent, name, run_command
):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "scripted")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "scripted")
    model.agent = steps(run_command("echo $((6*7)) | tee out.txt"))
    skill = make_skill(case(contains("42", path="out.txt"), contains("done")))
    (run,) = cli("iterate", skill, "--agent", agent, "--model", name, "--json").json["runs"]
    assert (passes(run), recorded(skill)) == ([True, True], [(None, "bash"), (None, "done")])
    assert "42" in model.requests[-1].text


@pytest.mark.parametrize(
    ("agent", "provider", "run_command"),
    [
        ("builtin", "anthropic", lambda command: call("bash", command=command)),
        ("claude-code", "anthropic", shell),
        ("codex", "openai", codex_shell),
    ],
)
def test_a_cases_variables_and_disallowed_commands(cli, model, make_skill, agent, provider, run_command):
    model.agent = steps(run_command("echo $EVAL_COLOUR > out.txt"), run_command("true && rm out.txt"))
    limits = {"env": {"EVAL_COLOUR": "blue"}, "disallowed_tools": ["Bash(rm:*)", "Write"]}
    skill = make_skill(case(contains("blue", path="out.txt"), **limits))
    (run,) = cli("iterate", skill, "--agent", agent, "--provider", provider, "--json").json["runs"]
    assert passes(run) == [True]
    assert not {"Write", "write_file"} & set(model.requests[0].tools)


def test_a_server_left_in_the_background_does_not_hold_up_the_next_turn(cli, model, make_skill):
    model.agent = steps(call("Bash", command="sleep 900", run_in_background=True), say("Serving."))
    skill = make_skill(case(turns=["Go on."], limits={"command_seconds": 2}))
    (run,) = cli("iterate", skill, *CLAUDE).json["runs"]
    assert (passes(run), run["limit"]) == ([True], None)
    assert recorded(skill) == [(None, "bash"), (None, "Serving."), (None, "Go on."), (None, "done")]
