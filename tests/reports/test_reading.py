"""`show`, `view` and `report`, which read stored results."""

import re
import shlex
import signal
import socket
import tarfile
from html import unescape
from urllib.request import urlopen

import pytest
from inspect_ai.log import read_eval_log

from skill_eval_inspect.commands.publish import archive_old, publish, publish_comparison
from skill_eval_inspect.commands.view import write_copies
from skill_eval_inspect.records.steps import Step
from skill_eval_inspect.results.comparing import compare_cells
from skill_eval_inspect.results.locating import locate, read_probe_result
from skill_eval_inspect.results.workspace import ResultsFolder
from tests.reports.builder import HOSTILE, Run, build, call
from tests.support.scripted import say
from tests.support.skills import (
    NO_TOOLS,
    ROOT,
    case,
    contains,
    has_skill,
    latest,
    skill_text,
    spawn,
    write,
    write_skill,
)

STEPS = [call("npm test", f"2 failing\nVerdicts {HOSTILE}", failed=True), Step(kind="agent", text="It passes.")]
CASES = {
    "fine": (["P"], ["P"]),
    "broken": ([Run("F", steps=STEPS, prompt="As it got it.", files={"a.js": ""}, cites={"step": 1})], ["P"]),
}


def viewed(path, target):
    """The logs that the viewer would be given."""
    target.mkdir()
    write_copies(locate(path, None, None, probes=True), target, pytest.fail)
    return [read_eval_log(file) for file in sorted(target.iterdir())]


def test_show_prints_the_steps_and_verdicts_of_the_runs_asked_for(workspace, iteration, cli):
    build(iteration, CASES)
    shown = cli("show", workspace.folder, "--failed").out
    for part in (
        "As it got it.",
        "1. bash FAILED",
        "| 2 failing",
        "2. agent",
        "a.js (created)",
        "FAIL assertion 1 (grader, step 1)",
    ):
        assert part in shown
    assert "1 run shown." in shown
    assert "\x1b" not in shown
    assert shown.count("\nVerdicts") == 1
    runs = cli("show", workspace.folder, "--iter", 1, "--case", "broken", "--json").json["runs"]
    assert [run["id"] for run in runs] == ["eval-2/with_skill/run-1", "eval-2/without_skill/run-1"]
    assert [(step["number"], step["output"]) for step in runs[0]["steps"]] == [(1, STEPS[0].output), (2, "")]
    assert "1 fine, 2 broken" in cli("show", workspace.folder, "--case", "absent", code=2).err


@pytest.mark.parametrize("results", ["my skill/evals/workspace", "elsewhere"])
def test_the_commands_on_a_page_work_as_printed_after_archiving(tmp_path, cli, monkeypatch, results):
    skill = write_skill(tmp_path / "my skill", [case()])
    workspace = ResultsFolder(tmp_path / results)
    publish(build(first := workspace.create(), CASES, skill_path="my skill", suite_hash="a"), workspace)
    page = (first.folder / "report.html").read_text()
    commands = {
        words[1]: words[1:]
        for found in re.findall(r"<code>(skill-eval .*?)</code>", page)
        if (words := shlex.split(unescape(found)))
    }
    publish(build(workspace.create(), {"newer": (["F"],)}), workspace)
    archive_old(workspace, keep=1)
    monkeypatch.chdir(skill / "evals")
    assert "Case 2 broken" in cli(*commands["show"]).out
    elsewhere = ["--workspace", str(workspace.folder)] if results == "elsewhere" else []
    assert commands["grade"] == ["grade", str(skill), *elsewhere, "--calibrate", "--iter", "1"]


def test_report_brings_a_comparison_up_to_date_with_its_cells(workspace, cli):
    cells = [publish(build(workspace.create(), CASES, executor_model=model)) for model in ("large", "small")]
    publish_comparison(folder := workspace.folder / "compare-1", compare_cells(1, cells))
    build(workspace.at(2), CASES | {"broken": (["P"], ["F"])}, executor_model="small")
    assert re.search(r"2  small +100% +50% +\+0.50", cli("report", folder).out)
    assert "iterations 1, 2" in cli("show", folder, code=2).err


def test_report_open_serves_the_page_until_it_is_stopped(iteration, monkeypatch):
    build(iteration, CASES)
    monkeypatch.setenv("BROWSER", "true")
    with spawn("report", iteration.folder, "--open") as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\S+", server.stdout.readline())[0]
            with urlopen(address) as page:
                assert b"demo, iteration 1" in page.read()
        finally:
            server.send_signal(signal.SIGINT)
            server.communicate()
    assert server.returncode == 0


@pytest.mark.parametrize("command", [["view"], ["report", "--open"]])
def test_a_busy_port_gets_a_message(iteration, cli, command):
    build(iteration, CASES)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = cli(*command, iteration.folder, "--port", taken.getsockname()[1], code=2)
    assert "already in use. Choose another with --port." in ran.err


def test_view_shows_this_iterations_runs_with_their_present_scores(cli, model, make_skill, tmp_path):
    skill = make_skill(case(contains("signed")), config=NO_TOOLS)
    model.agent = lambda request: say("signed" if has_skill(request) else "plain")
    cli("validate", skill, "--epochs", 2)
    write(skill, {"SKILL.md": skill_text("The second version says zanzibar too.")})
    assert any(run["reused"] for run in cli("validate", skill, "--epochs", 2, "--json").json["runs"])
    suite = skill / "evals/evals.json"
    suite.write_text(suite.read_text().replace("signed", "plain"))
    cli("grade", skill)
    (log,) = viewed(skill, tmp_path / "copies")
    scores = sorted((sample.id, sample.scores["pass_rate"].value) for sample in log.samples)
    assert scores == [("with_skill", 0)] * 2 + [("without_skill", 1)] * 2
    assert all("second version" in sample.model_dump_json() for sample in log.samples if sample.id == "with_skill")
    means = {name: metric.value for name, metric in log.results.scores[0].metrics.items()}
    assert (means, log.results.total_samples) == ({"with_skill": 0, "without_skill": 1}, 4)

    stray = next((latest(skill) / "logs").glob("*.eval"))
    (latest(skill) / stray.name).write_bytes(stray.read_bytes())
    ran = cli("report", skill, "--json")
    assert (len(ran.json["runs"]), "leaves out" in ran.err) == (4, True)


def test_view_opens_a_trigger_result_and_counts_a_right_silence_as_right(cli, model, make_skill, tmp_path):
    queries = '[{"query": "Sign it", "should_trigger": true}, {"query": "Add up", "should_trigger": false}]'
    skill = make_skill(case(), config=NO_TOOLS, files={"evals/trigger-eval.json": queries})
    cli("trigger", skill, "--epochs", 1, "--sandbox", "folder")
    samples = [sample for log in viewed(skill, tmp_path / "copies") for sample in log.samples]
    assert {sample.input: sample.scores["correct"].value for sample in samples} == {"Sign it": 0, "Add up": 1}


def test_view_corrects_the_scores_of_probes_that_an_earlier_version_logged(tmp_path):
    with tarfile.open(next(ROOT.glob("tests/*/written-by-f757a57.tar.xz"))) as archive:
        archive.extractall(tmp_path, filter="data")
    folder = tmp_path / "signer/evals/workspace/trigger-1"
    (log,) = viewed(folder, tmp_path / "copies")
    right = {query.prompt: query.correct for query in read_probe_result(folder).queries}
    assert {sample.input: sample.scores["correct"].value for sample in log.samples} == right
    assert set(log.results.scores[0].metrics) == {"should_fire", "should_stay_silent"}
