"""Against a provider that misbehaves, in real containers."""

import errno
import threading
from collections import Counter

import pytest
from inspect_ai.log import read_eval_log

from skill_eval_inspect.models.retries import RETRIES
from skill_eval_inspect.results import iteration
from tests.support.scripted import bash, call, say, steps
from tests.support.skills import NO_TOOLS, benchmark, case, containers_of, contains, has_skill, skill_text, spawn, write
from tests.support.wire import Reply

pytestmark = pytest.mark.docker

WORK = steps(bash("echo kept > kept.txt"))
KEPT = contains("kept", path="kept.txt")


def failing_at_first(status, times):
    """Fails each case's first call more often than the SDK itself retries."""
    seen = Counter()

    def agent(request):
        seen[request.text] += 1
        return Reply(status=status) if not request.turn and seen[request.text] <= times else WORK(request)

    return agent


@pytest.mark.parametrize("status", [429, 500, 529])
def test_a_throttled_run_scores_as_an_unthrottled_one_and_its_wait_is_not_its_time(cli, model, make_skill, status):
    model.agent = failing_at_first(status, 6)
    (run,) = cli("iterate", make_skill(case(KEPT, limits={"seconds": 8})), "--json").json["runs"]
    assert (run["result"]["pass_rate"], run["result"]["tokens"], run["limit"]) == (1, 220, None)
    assert len(model.requests) == 8


def test_queueing_counts_against_no_limit(cli, model, make_skill):
    model.agent = steps(bash("echo kept > kept.txt; sleep 1.5"))
    result = cli("iterate", make_skill(case(KEPT, limits={"seconds": 6})), "--epochs", "6", "-j", "1", "--json").json
    assert {(run["result"]["pass_rate"], run["limit"]) for run in result["runs"]} == {(1, None)}


def test_concurrency_shrinks_on_a_rate_limit(cli, model, make_skill):
    model.agent = failing_at_first(429, 30)
    skill = make_skill(case(KEPT))
    result = cli("iterate", skill, "--epochs", "10", "-j", "10", "--json").json
    (log,) = skill.glob("evals/workspace/iteration-1/logs/*.eval")
    changes = read_eval_log(log, header_only=True).stats.connection_limit_history
    assert min(change.new_limit for change in changes) < 10
    assert result["counts"]["with_skill"]["graded"] == 10


def test_a_provider_that_stays_down_gives_an_error_and_never_a_zero(cli, model, make_skill, monkeypatch):
    monkeypatch.setitem(RETRIES, "outage", 0)
    model.agent = lambda request: Reply(status=503) if "Doomed" in request.text else WORK(request)
    skill = make_skill(case(KEPT), case(KEPT, prompt="Doomed."))
    assert "503 scripted failure" in " ".join(cli("iterate", skill, code=3).out.split())
    assert [(run["status"], run["result"]["pass_rate"]) for run in benchmark(skill)["runs"]] == [
        ("graded", 1),
        ("error", None),
    ]


def test_a_call_that_hangs_is_retried_and_neither_it_nor_a_cut_stream_counts(cli, model, make_skill, monkeypatch):
    monkeypatch.setattr("skill_eval_inspect.models.attempt.SHORTEST_SILENCE", 0)
    over = threading.Event()
    faults = iter([lambda: over.wait(60) and say("late"), lambda: Reply("I will now", events=3)])
    model.agent = lambda _: next(faults, lambda: say("done"))()
    skill = make_skill(case(limits={"seconds": 3, "turns": 1}), config=NO_TOOLS)
    ran = cli("iterate", skill, "--json")
    over.set()
    (run,) = ran.json["runs"]
    assert (run["result"]["pass_rate"], run["limit"], run["result"]["tokens"]) == (1, None, 110)
    assert "sent nothing for 3 s" in " ".join(ran.err.split())


def test_a_slow_reply_is_the_agents_time(cli, model, make_skill):
    model.latency = 1.2
    (run,) = cli("iterate", make_skill(case(limits={"seconds": 1}), config=NO_TOOLS), "--json").json["runs"]
    assert (run["limit"], run["result"]["tokens"]) == ("seconds", 110)
    assert run["result"]["time_seconds"] >= model.latency


def test_a_grader_that_is_rejected_stops_the_command_before_the_runs_are_paid_for(cli, model, make_skill):
    model.trial, model.latency = lambda _: Reply(status=400), 0.3
    model.agent = lambda _: call("list_files")
    ran = cli("validate", make_skill(case("It is right")), "--sandbox", "folder", "-j", "2", "--json", code=3)
    assert "rejected a trial call" in ran.json["stopped"]
    assert len(model.requests) < 10


def test_a_refused_run_and_a_refused_grading_say_so(cli, model, make_skill):
    model.agent = lambda request: Reply(refused=True) if has_skill(request) else say("done")
    model.grader = lambda _: Reply(refused=True)
    runs = cli("run", make_skill(case("It is right"), config=NO_TOOLS), "--json", code=3).json["runs"]
    assert [run["refused"] for run in runs] == [True, False]
    (verdict,) = runs[1]["expectations"]
    assert verdict["passed"] is None
    assert "refused" in verdict["evidence"]


def test_a_rejected_key_stops_the_iteration_at_once(cli, model, make_skill):
    model.agent = lambda _: Reply(status=401)
    skill = make_skill(*[case()] * 5)
    ran = cli("validate", skill, "-j", "2", code=3)
    assert "rejected the key" in ran.out
    assert "No run was graded" in ran.out
    assert len(model.requests) <= 2
    assert benchmark(skill)["run_summary"]["with_skill"]["pass_rate"]["mean"] is None
    assert not containers_of()


@pytest.mark.parametrize(
    ("limits", "then", "name"),
    [({"turns": 3}, "true", "turns"), ({"tokens": 250}, "true", "tokens"), ({"seconds": 5}, "sleep 60", "seconds")],
)
def test_an_agent_that_hits_a_limit_is_graded_on_what_it_left_and_not_retried(
    cli, model, make_skill, limits, then, name
):
    model.agent = lambda request: bash(then if request.turn else "echo kept > kept.txt")
    result = cli("iterate", make_skill(case(KEPT, "It has `kept`", limits=limits)), "--json").json
    (run,) = result["runs"]
    assert (run["status"], run["result"]["pass_rate"], run["limit"]) == ("graded", 1, name)
    assert run["result"]["tokens"] == 110 * len(model.asked("agent")) <= 330
    assert any(f"limits.{name}" in note for note in result["notes"])


def test_a_full_disk_keeps_finished_runs_and_resume_makes_the_rest(cli, model, make_skill, monkeypatch):
    write_outputs, written = iteration.write_outputs, []

    def until_full(folder, *rest):
        write_outputs(folder, *rest)
        written.append(folder)
        if len(written) > 2:
            raise OSError(errno.ENOSPC, "No space left on device")

    model.agent, skill = WORK, make_skill(*[case(KEPT)] * 6)
    with monkeypatch.context() as full:
        full.setattr(iteration, "write_outputs", until_full)
        assert "No space left" in cli("iterate", skill, "-j", "1", code=3).out
    assert benchmark(skill)["counts"]["with_skill"]["graded"] == 2
    assert not list(skill.rglob(".draft-*"))
    model.requests.clear()
    assert cli("iterate", skill, "--resume", "--json").json["counts"]["with_skill"]["graded"] == 6
    assert len(model.requests) == 4 * 2


def test_resume_refuses_changed_inputs(cli, make_skill):
    skill = make_skill(case(), config=NO_TOOLS)
    cli("iterate", skill)
    assert "--epochs" in cli("iterate", skill, "--resume", "--epochs", "2", code=2).err
    assert (
        "changed: the skill" in cli("iterate", write(skill, {"SKILL.md": skill_text("New.")}), "--resume", code=2).err
    )
    assert "Iteration 1 exists" in cli("iterate", skill, "--iter", "1", code=2).err


def test_two_commands_in_one_workspace_get_different_iterations(model, make_skill):
    both_started = threading.Barrier(2, timeout=120)
    model.agent = lambda _: say(f"done {both_started.wait()}")
    skill = make_skill(case(), config=NO_TOOLS)
    processes = [spawn("iterate", skill) for _ in range(2)]
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0, 0]
    answers = skill.glob("evals/workspace/iteration-[12]/eval-1/with_skill/run-1/outputs/response.md")
    assert sorted(answer.read_text() for answer in answers) == ["done 0", "done 1"]
