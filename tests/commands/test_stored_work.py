"""No command loses or repeats work that was paid for."""

import json
import os
import shutil
import signal
import threading

import pytest
from inspect_ai.log import read_eval_log

from tests.support.scripted import bash, say, steps
from tests.support.skills import NO_TOOLS, benchmark, case, command, latest, spawn, wait_until, write
from tests.support.wire import Reply


def events(skill):
    return [json.loads(line) for line in (latest(skill) / "events.jsonl").read_text().splitlines()]


def test_grade_keeps_the_votes_of_the_iteration(cli, model, make_skill):
    skill = make_skill(case("It is `done`."), config=NO_TOOLS)
    cli("iterate", skill, "--votes", 3)
    assert cli("grade", skill, "--json").json["metadata"]["votes"] == 3
    assert len(model.asked("grader")) == 6
    assert cli("grade", skill, "--json", "--votes", 1).json["metadata"]["votes"] == 1


@pytest.mark.parametrize("assertions", [["It is `new`."], [command("true")], []], ids=["grader", "command", "none"])
def test_grade_never_turns_a_graded_run_into_an_ungraded_one(cli, model, make_skill, assertions):
    skill = make_skill(case("It is `done`."), config=NO_TOOLS)
    before = cli("iterate", skill, "--json").json
    make_skill(case() | {"assertions": assertions}, config=NO_TOOLS)
    model.grader = lambda request: say("No JSON.")
    after = cli("grade", skill, "--json", "--grader-model", "claude-sonnet-4-5", code=3).json
    assert after["runs"] == before["runs"]
    assert after["metadata"]["analyzer_model"] == before["metadata"]["analyzer_model"]
    assert "kept the old verdicts" in after["stopped"]


def test_spent_counts_every_call_of_a_resume_and_of_each_grading(cli, model, make_skill):
    skill = make_skill(case("It is `done`."), case(prompt="Fail."), config=NO_TOOLS)
    model.agent = lambda request: Reply("Bad.", status=400) if "Fail." in request.text else say("done")
    cli("iterate", skill, code=3)
    model.agent = steps()
    cli("iterate", skill, "--resume")
    cli("grade", skill)
    spent = cli("grade", skill, "--json").json["spent"]
    assert (spent["agent"]["calls"], spent["grader"]["calls"]) == (2, 3 + len(model.trials))


@pytest.mark.parametrize("left", ["nothing", "an empty folder", "the manifest alone", "no reports"])
def test_resume_finishes_whatever_a_kill_left(cli, model, make_skill, left):
    skill = make_skill(case(files=["evals/files/a.txt"]), config=NO_TOOLS, files={"evals/files/a.txt": "a"})
    cli("run", skill)
    folder = latest(skill)
    kept = {"the manifest alone": {"iteration.json"}, "no reports": {"iteration.json", "files", "eval-1"}}.get(left, ())
    for path in [path for path in folder.iterdir() if path.name not in kept]:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    if left == "nothing":
        shutil.rmtree(folder.parent)
    result = cli("run", skill, "--resume", "--json").json
    assert (result["complete"], result["metadata"]["iteration"]) == (True, 1)
    assert len(model.requests) == (2 if left == "no reports" else 4)


def test_recording_an_iteration_again_adds_no_row(cli, make_skill):
    skill = make_skill(case(), config=NO_TOOLS)
    for more in ([], ["--resume"]):
        cli("validate", skill, "--record", *more)
    assert (skill / "PERFORMANCE.md").read_text().count("claude-sonnet") == 1


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--iter", 1], "exists"),
        (["--resume", "--epochs", 2], "--epochs"),
        (["--no-regression"], "nothing to compare"),
        (["--record"], "PERFORMANCE.md"),
        (["--model", "openai-api/mine/unpriced", "--max-cost", 1], "price"),
        (["--agent", "codex", "--sandbox", "folder"], "no shell"),
    ],
)
def test_a_dry_run_refuses_what_the_real_command_refuses(cli, model, make_skill, flags, cause):
    skill = make_skill(case(), config=NO_TOOLS)
    cli("validate", skill, "--epochs", 1)
    (skill / "PERFORMANCE.md").mkdir()
    real = cli("validate", skill, *flags, code=2).err.splitlines()[-1]
    assert cause in real
    assert cli("validate", skill, *flags, "--dry-run", code=2).err.splitlines()[-1] == real
    assert len(model.requests) == 2


def test_a_baseline_is_reused_only_from_the_same_endpoint_and_at_todays_price(cli, model, make_skill, monkeypatch):
    def baseline(price):
        pricing = f'[skill_eval.pricing]\n"claude-sonnet-5-6" = {{ input = {price}, output = {price} }}\n'
        return cli("run", make_skill(case(), config=NO_TOOLS + pricing), "--json").json["runs"][1]

    first, second = baseline(100), baseline(300)
    assert second["reused"]
    assert second["result"]["cost_usd"] == pytest.approx(3 * first["result"]["cost_usd"])
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url.replace("127.0.0.1", "localhost"))
    assert not baseline(300)["reused"]


def test_a_run_that_timed_out_in_a_crowd_is_made_again_alone_and_a_timeout_is_never_reused(cli, model, make_skill):
    skill = make_skill(case(limits={"command_seconds": 1}))
    model.agent = steps(bash("sleep 9"))
    assert "one at a time" in cli("run", skill, "--sandbox", "local").err
    assert sum(request.turn == 0 for request in model.requests) == 4
    model.agent = steps()
    assert [run["reused"] for run in cli("run", skill, "--sandbox", "local", "--json").json["runs"]] == [False, False]


def test_a_refused_baseline_is_not_reused(cli, model, make_skill):
    skill = make_skill(case(), config=NO_TOOLS)
    model.agent = lambda _: Reply(refused=True)
    assert all(run["refused"] for run in cli("run", skill, "--json").json["runs"])
    model.agent = steps()
    assert [run["reused"] for run in cli("run", skill, "--json").json["runs"]] == [False, False]


def test_the_log_names_each_events_run_and_holds_no_key(cli, model, make_skill):
    model.agent = lambda request: Reply(f"Bad key {os.environ['ANTHROPIC_API_KEY']}.", status=400)
    skill = make_skill(case(), config=NO_TOOLS)
    ran = cli("iterate", skill, "--debug", code=3)
    failures = [event for event in events(skill) if event["event"] == "run failed"]
    assert {(e["skill"], e["case"], e["arm"], e["epoch"]) for e in failures} == {("signer", "eval-1", "with_skill", 1)}
    assert "run failed" in ran.err
    assert "Bad key" in failures[0]["error"]
    assert "scripted-key" not in json.dumps([events(skill), benchmark(skill)])
    assert "scripted-key" not in read_eval_log(next(latest(skill).glob("logs/*.eval"))).model_dump_json()
    assert "run failed" not in cli("iterate", skill, code=3).err


def test_an_interrupted_trigger_keeps_its_probes_and_resumes(cli, model, make_skill):
    queries = [{"query": "Quick.", "should_trigger": False}, {"query": "Slow.", "should_trigger": True}]
    skill = write(make_skill(case(), config=NO_TOOLS), {"evals/trigger-eval.json": json.dumps(queries)})
    released, folder = threading.Event(), skill / "evals/workspace/trigger-1"
    model.agent = lambda request: say("Done." if "Quick" in request.text or released.wait(90) else "")
    process = spawn("trigger", skill)
    wait_until(
        lambda: (folder / "journal.jsonl").exists() and (folder / "journal.jsonl").read_text().count("probe") == 3
    )
    process.send_signal(signal.SIGINT)
    process.communicate()
    released.set()
    kept = json.loads((folder / "trigger.json").read_text())
    assert (process.returncode, kept["complete"], [query["errors"] for query in kept["queries"]]) == (
        130,
        False,
        [0, 3],
    )
    model.requests.clear()
    assert "changed" in cli("trigger", skill, "--resume", "--epochs", 2, code=2).err
    result = cli("trigger", skill, "--resume", "--json").json
    assert (result["folder"], result["spent"]["agent"]["calls"]) == (str(folder), 6)
    assert [request.text for request in model.requests] == ["Slow."] * 3


def test_old_verdicts_pass_no_gate_once_the_assertions_have_changed(cli, model, make_skill):
    skill = make_skill(case("It is `done`."), config=NO_TOOLS)
    cli("iterate", skill)
    model.grader = lambda request: say("No JSON.")
    cli("grade", skill, code=3)
    assert cli("report", skill, "--json").json["complete"]
    make_skill(case("It is `done`.", "It is `new`."), config=NO_TOOLS)
    result = cli("grade", skill, "--min-pass-rate", 0.9, "--json", code=3).json
    assert [gate["passed"] for gate in result["gates"]] == [False]
    assert "saturated" not in " ".join(result["notes"])


def test_a_grader_that_decided_nothing_can_be_replaced_on_resume(cli, model, make_skill):
    skill, working = make_skill(case("It is `done`."), config=NO_TOOLS), model.grader
    model.grader = lambda request: Reply("Bad.", status=400)
    cli("iterate", skill, code=3)
    model.grader = working
    cli("iterate", skill, "--resume", "--grader-model", "claude-sonnet-4-5")
    assert len(model.asked("agent")) == 1
    assert "grader's model" in cli("iterate", skill, "--resume", code=2).err


def test_unknown_probes_pass_no_gate_and_a_dry_run_refuses_a_folder_that_is_taken(cli, model, make_skill):
    queries = [
        {"query": f"{word} {n}.", "should_trigger": word == "/signer"} for word in ("/signer", "No") for n in (1, 2)
    ]
    skill = write(make_skill(case(), config=NO_TOOLS), {"evals/trigger-eval.json": json.dumps(queries)})
    model.agent = lambda request: Reply("Bad.", status=400) if "2" in request.text else say("No.")
    result = cli("trigger", skill, "--epochs", 1, "--min-trigger-score", 0.9, "--json", code=3).json
    assert (result["overall"]["balanced"], result["gates"][0]["passed"]) == (1, False)
    assert "exists" in cli("trigger", skill, "--iter", 1, "--dry-run", code=2).err
