"""What commit f757a57 stored must go on opening whole.

The archive holds a skill and the workspace that this commit wrote for it against the scripted model, with the paths
of that machine replaced: iteration 1 is `validate --record`, with feedback, and 2 is `iterate`, both archived; 3 is
`run` with reused baselines, and 4 is `run` with one errored run, both live; then come `trigger` and `tune`.
"""

import json
import tarfile
from pathlib import Path

import pytest

from skill_eval_inspect.records.loading import read_model
from skill_eval_inspect.records.triggers import TriggerResult, TuneResult
from skill_eval_inspect.results.history import visible_folder
from skill_eval_inspect.results.workspace import ResultsFolder
from tests.support.scripted import call, say
from tests.support.skills import has_skill, skill_text, write

FOLDER = ("--sandbox", "folder")
EXIT_CODES = {1: 0, 2: 0, 3: 0, 4: 3}


def agent(request):
    if "Write a note" in request.text and request.turn == 0:
        return call("write_file", path="note.txt", content="A note.\n")
    return say("work zanzibar" if has_skill(request) else "work")


@pytest.fixture
def skill(tmp_path, model):
    with tarfile.open(Path(__file__).with_name("written-by-f757a57.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    model.agent = agent
    return tmp_path / "signer"


def folder_of(skill, number):
    return visible_folder(ResultsFolder(skill / "evals/workspace"), number)


def stored(skill, number):
    return json.loads((folder_of(skill, number) / "benchmark.json").read_text())


def scores(benchmark):
    return [(run["eval_id"], run["configuration"], run["status"], run["result"]) for run in benchmark["runs"]]


def calls(benchmark):
    return {role: used["calls"] for role, used in benchmark["spent"].items()}


@pytest.mark.parametrize("number", EXIT_CODES)
def test_report_gives_every_run_and_the_bill_as_they_were(cli, skill, number):
    before = stored(skill, number)
    after = cli("report", skill, "--iter", number, "--json", code=EXIT_CODES[number]).json
    assert scores(after) == scores(before)
    assert after["run_summary"]["with_skill"] == before["run_summary"]["with_skill"]
    assert (after["counts"], calls(after)) == (before["counts"], calls(before))
    page = (folder_of(skill, number) / "report.html").read_text()
    assert "A note." in page
    assert "cannot be read" not in page


def test_a_case_that_was_marked_unfair_is_now_out_of_the_lift(cli, skill):
    assert stored(skill, 1)["lift"]["cases"] == 3
    result = cli("report", skill, "--iter", 1, "--json").json
    assert [bool(case["excluded"]) for case in result["cases"]] == [False, False, True]
    assert (result["lift"]["mean"], result["lift"]["cases"], result["lift"]["verdict"]) == (0.375, 2, "helps")


@pytest.mark.parametrize("number", [1, 3])
def test_grade_gives_the_same_scores_and_adds_to_the_bill(cli, model, skill, number):
    before = stored(skill, number)
    ran = cli("grade", skill, "--iter", number, "--grader-model", "claude-haiku-5-5", "--json")
    assert "keeps its old verdicts" not in ran.err
    assert scores(ran.json) == scores(before)
    assert model.calls
    assert sum(calls(ran.json).values()) == sum(calls(before).values()) + model.calls


def test_feedback_in_an_archive_is_still_read(cli, skill):
    result = cli("grade", skill, "--iter", 1, "--calibrate", "--json").json
    assert (result["verdicts"], result["agreement"]) == (1, 1)


def test_resume_makes_only_the_run_that_is_missing(cli, model, skill):
    before = calls(stored(skill, 4))
    result = cli("run", skill, "--resume", "--json", *FOLDER).json
    assert (result["metadata"]["iteration"], len(model.asked("agent"))) == (4, 1)
    assert sum(calls(result).values()) == sum(before.values()) + model.calls


def test_no_regression_is_judged_on_the_recorded_runs_and_the_workspace_goes_on(cli, skill):
    write(skill, {"SKILL.md": skill_text("Broken.")})
    result = cli("validate", skill, "--no-regression", "--json", *FOLDER, code=1).json
    assert (result["against_recorded"]["cases"], result["against_recorded"]["verdict"]) == (3, "hurts")
    assert (result["metadata"]["iteration"], result["baseline_score"]) == (5, 1)
    index = json.loads((skill / "evals/workspace/archived-iterations/index.json").read_text())
    assert [(row["iteration"], row["pass_rate"]) for row in index["iterations"]] == [(1, 1), (2, 1), (3, 1)]


def test_show_gives_the_calls_of_an_archived_run(cli, skill):
    assert "note.txt" in cli("show", skill, "--iter", 1, "--case", 1).out


def test_trigger_and_tune_results_are_read_and_the_stored_winner_can_be_applied(cli, model, skill):
    triggered = read_model(TriggerResult, skill / "evals/workspace/trigger-1/trigger.json")
    tuned = read_model(TuneResult, skill / "evals/workspace/tune-1/tune.json")
    assert (len(triggered.queries), triggered.overall.specificity) == (10, 1)
    assert (tuned.improved, tuned.description) == (True, "Audits an invoice.")
    cli("tune", skill, "--apply", "--iter", 1)
    assert "Audits an invoice." in (skill / "SKILL.md").read_text()
    assert not model.calls
