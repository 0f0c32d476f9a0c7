import json
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from skill_eval_inspect.commands.publish import append_step_summary, archive_old, publish
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.records.gates import Gates
from skill_eval_inspect.reports.text import markdown_text
from skill_eval_inspect.results.archive import rotate
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.results.skill_creator import import_runs
from tests.reports.builder import HOSTILE, Run, build, embedded

CASES = {"a": (["PP", "PP"], ["PF", "FF"]), "b": (["PF", "PP"], ["PF", "PF"])}
GITHUB = MarkdownIt("gfm-like", {"linkify": False})


def read(iteration, name):
    return (iteration.folder / name).read_text()


def test_every_report_gives_the_benchmarks_lift(iteration):
    benchmark = publish(build(iteration, CASES))
    assert Benchmark.model_validate_json(read(iteration, "benchmark.json")) == benchmark
    assert "| Pass rate | 88% ± 25 | 38% ± 25 | +0.50 |" in read(iteration, "benchmark.md")
    assert "| Cost per run | $0.0200 | $0.0100 | +$0.0100 |" in read(iteration, "benchmark.md")
    assert "| 1 a | 100% | 25% | +0.75 |" in read(iteration, "benchmark.md")
    assert "a lift of +0.50" in read(iteration, "report.html")


@pytest.mark.parametrize("runs", [([None], [None]), ([Run(error="lost")], ["?"]), ([""],)])
def test_no_graded_run_is_never_shown_as_zero(iteration, runs):
    publish(build(iteration, {"a": runs}))
    assert "No run was graded" in read(iteration, "report.html")
    assert "0%" not in read(iteration, "benchmark.md")


def test_markdown_stays_short_and_keeps_the_weakest_cases(iteration):
    cases = {f"{n}{'long ' * 100}": (["P"], ["F"]) for n in range(60)} | {"hurt": (["F"], ["P"])}
    publish(build(iteration, cases))
    assert len(read(iteration, "benchmark.md")) < 6000
    assert "| 61 hurt | 0% | 100% | -1.00 |" in read(iteration, "benchmark.md")
    assert "And 46 more" in read(iteration, "benchmark.md")


def test_what_a_model_wrote_stays_text_in_markdown_and_xml(iteration):
    runs = [Run("F", evidence=HOSTILE), Run(error=HOSTILE)]
    publish(
        build(iteration, {HOSTILE: (runs, ["F"])}, assertions=[HOSTILE], skill_name=HOSTILE, executor_model=HOSTILE)
    )
    html = GITHUB.render(read(iteration, "benchmark.md"))
    assert not re.search(r"<(script|img|a|em)\b|<code>tick|<strong>bold|@octocat|#12|://|\x00|\x1b|\u202e", html)
    assert '<td style="text-align:right">+0.00</td>' in html.rpartition("<table>")[2]
    failure = ElementTree.fromstring(read(iteration, "junit.xml")).find(".//failure")
    assert HOSTILE.partition("\x00")[0] in failure.text


@pytest.mark.parametrize(
    "text",
    ["a|b\\|c\\", "- item", "1. one", "12) x", "# h", "> q", "``` x", "_a_ b_c __d__", "~~s~~ $x$", "&lt;", "---"],
)
def test_markdown_text_renders_as_what_was_written(text):
    tokens = GITHUB.parse(f"- {markdown_text(text)}")
    assert len(tokens) == 7
    assert [(child.type, child.content) for child in tokens[3].children] == [("text", text)]


def test_junit_keeps_errors_apart_from_failures_and_never_fails_on_the_baseline(iteration):
    cases = {"a": (["PP", "PF", Run(error="lost")], ["FF", "F?", None]), "review": ([""] * 3, [""] * 3)}
    publish(build(iteration, cases, gates=Gates(min_pass_rate=0.9), stopped="Out of budget."))
    root = ElementTree.fromstring(read(iteration, "junit.xml"))
    counts = {suite.get("name"): [suite.get(n) for n in ("tests", "failures", "errors", "skipped")] for suite in root}
    assert counts == {
        "demo.with_skill": ["6", "1", "1", "3"],
        "demo.without_skill": ["6", "0", "2", "3"],
        "demo.gates": ["1", "1", "0", "0"],
    }
    assert [root.get("failures"), root.get("errors")] == ["2", "3"]
    assert "Not run. Out of budget." in [error.get("message") for error in root.iter("error")]


def test_the_step_summary_is_appended_to_and_a_missing_one_only_warns(iteration, tmp_path, monkeypatch, recwarn):
    benchmark, summary = publish(build(iteration, CASES)), tmp_path / "summary"
    summary.write_text("Earlier step.")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    append_step_summary(benchmark)
    assert summary.read_text() == f"Earlier step.\n{read(iteration, 'benchmark.md')}"
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "absent" / "summary"))
    append_step_summary(benchmark)
    assert "Could not append" in str(recwarn.pop().message)


def test_the_trend_spans_archives_marks_changes_and_reads_no_old_benchmark(workspace):
    for changed in ({}, {"executor_model": "other"}, {"executor_model": "other", "delivery": "discover"}):
        publish(build(workspace.create(), CASES, **{"delivery": "loaded", "suite_hash": "a"} | changed), workspace)
    rotate(workspace, keep=1)
    for old in list(workspace.folder.rglob("benchmark.json")):
        old.unlink()
    latest = build(workspace.create(), CASES, executor_model="other", delivery="discover", suite_hash="b")
    publish(Iteration(workspace.folder / "iteration-latest"), workspace)
    trend = read(latest, "report.html").partition('<section id="trend">')[2].partition("</section>")[0]
    assert re.findall(r'<th scope="row"><a [^>]*>(\d)', trend) == ["1", "2", "3", "4"]
    assert re.findall(r'"tag undecided">(\w+)', trend) == ["model", "delivery", "suite"]


def trend_of(folder):
    return (folder / "report.html").read_text().partition('<section id="trend">')[2].partition("</section>")[0]


def test_the_trend_joins_like_with_like_and_marks_incomplete_iterations(workspace):
    alone = {"a": (["P"],)}
    old = {"baseline": "old_skill"}
    for cases, options in [
        (CASES, {}),
        (alone, {}),
        (CASES, {"stopped": "Out of budget."}),
        (alone, {}),
        (CASES, old | {"baseline_hash": "one"}),
        (CASES, old | {"baseline_hash": "another"}),
    ]:
        publish(latest := build(workspace.create(), cases, **options), workspace)
    lines = re.findall(
        r'x1="([\d.]+)%".*?x2="([\d.]+)%"', trend_of(latest.folder).partition('<g class="pass_rate">')[2]
    )
    assert [tuple(round(float(x) * 6 / 100 + 0.5) for x in line) for line in lines] == [(1, 3), (2, 4)]
    assert re.findall(r'>(\d)</a> <span class="tag undecided">incomplete', trend_of(latest.folder)) == ["3"]


def test_the_trends_links_still_lead_to_each_report_after_archiving(workspace):
    for _ in range(4):
        publish(build(workspace.create(), CASES), workspace)
        archive_old(workspace, keep=2)
    pages = [page for page in workspace.folder.rglob("report.html") if "latest" not in str(page)]
    links = [
        (page, n, href)
        for page in pages
        for n, href in re.findall(r'iteration="(\d)" href="(.*?)"', trend_of(page.parent))
    ]
    assert len({(page, n) for page, n, _ in links}) == 2 + 3 + 4
    assert all(f"demo, iteration {n}" in (page.parent / href).read_text() for page, n, href in links)


def test_excluded_cases_and_refusals_stand_beside_the_verdict_in_every_report(iteration, cli):
    cases = CASES | {"named": (["PP", "PP"], ["FF", Run("FF", refused=True)])}
    build(iteration, cases, excluded=["named"])
    terminal = cli("report", iteration.folder).out.partition("a lift of +0.50")[2]
    page = read(iteration, "report.html").partition("<h1>")[2].partition("</header>")[0]
    markdown = read(iteration, "benchmark.md").partition("| Pass rate")[0]
    junit = ElementTree.fromstring(read(iteration, "junit.xml")).findtext("testsuite/system-out")
    for report in (terminal, page, markdown, junit):
        assert "Excluded from the lift: 1 of 3 cases (3 named)." in report
        assert "The model refused 1 of 6 runs without the skill, in case 3 named." in report
    assert "| 3 named | 100% | 0% | excluded |" in read(iteration, "benchmark.md")


def test_with_every_case_excluded_there_is_no_verdict(iteration):
    publish(build(iteration, CASES, excluded=CASES))
    assert "There is no lift, because every case is excluded." in read(iteration, "benchmark.md")


@pytest.mark.parametrize(
    ("baseline", "headings"), [("old_skill", "New skill | Old skill"), ("control_group", "With skill | Control group")]
)
def test_arms_go_by_their_own_names_and_one_run_has_no_spread(iteration, baseline, headings):
    publish(build(iteration, {"a": (["P"], ["F"])}, baseline=baseline))
    assert f"|  | {headings} | Difference |" in read(iteration, "benchmark.md")
    assert "| Pass rate | 100% (1 run) | 0% (1 run) | +1.00 |" in read(iteration, "benchmark.md")


def test_a_run_that_was_never_started_is_not_called_an_error(iteration):
    publish(build(iteration, {"a": (["P", "P"], ["F", None])}, stopped="Out of budget."))
    assert "| Runs | 2 of 2 graded | 1 of 2 graded, 1 not run |" in read(iteration, "benchmark.md")
    assert "with 1 run missing" in read(iteration, "benchmark.md")


def test_epochs_auto_says_where_it_stopped(iteration, cli):
    build(iteration, {str(n): (["P"] * 3, ["F"] * 3) for n in range(5)}, max_epochs=8)
    message = cli("report", iteration.folder, "--json").json["rounds"]["message"].partition("`")[0]
    assert "epochs 3 of at most 8" in read(iteration, "benchmark.md")
    assert all(message in report for report in (cli("report", iteration.folder).out, read(iteration, "report.html")))


def test_damaged_history_feedback_and_snapshots_do_not_stop_a_report(workspace):
    first, second = (build(workspace.create(), CASES) for _ in range(2))
    for path in (first.folder / "summary.json", first.folder / "feedback.json", second.folder / "feedback.json"):
        path.write_bytes(b"\xff{")
    (second.folder / "eval-1/with_skill/run-1/snapshot.json").write_text("{")
    assert publish(second, workspace).complete
    assert read(second, "report.html").count("cannot be read") == 3


def skill_creator_run(folder, passed):
    (folder / "outputs").mkdir(parents=True)
    (folder / "outputs/notes.md").write_text(f"# Passed: {passed}")
    (folder / "grading.json").write_text(json.dumps({"expectations": [{"text": "works", "passed": passed}]}))


def test_a_skill_creator_folder_gets_a_page_and_keeps_its_own_reports(iteration, tmp_path):
    skill_creator_run(iteration.folder / "eval-0/new_skill", True)
    skill_creator_run(iteration.folder / "eval-0/old_skill/run-0", False)
    (tmp_path / "secret").write_text("not for the page")
    (iteration.folder / "eval-0/new_skill/outputs/link.txt").symlink_to(tmp_path / "secret")
    for theirs in ("first", None, "first", "second"):
        for name in ("benchmark.json", "benchmark.md") if theirs else ():
            (iteration.folder / name).write_text(theirs)
        import_runs(iteration)
        assert publish(iteration).lift.mean == 1
    assert {path.name: path.read_text() for path in iteration.folder.glob("*.original*")} == {
        "benchmark.original.json": "first",
        "benchmark.original.md": "first",
        "benchmark.original-2.json": "second",
        "benchmark.original-2.md": "second",
    }
    assert [c["text"] for c in embedded(iteration)["contents"]] == ["# Passed: True", "# Passed: False"]


def test_reports_and_archives_load_without_inspect():
    modules = ["commands.publish", "reports.performance", "reports.trigger_page", "results.archive"]
    code = "; ".join([*(f"import skill_eval_inspect.{m}" for m in modules), "import sys; print(*sys.modules)"])
    assert "inspect_ai" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()
