from contextlib import suppress

import pytest

from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.results.aggregate import benchmark_of
from skill_eval_inspect.results.archive import opened, rotate
from skill_eval_inspect.results.history import Summary, trend_points
from skill_eval_inspect.results.workspace import ResultsFolder
from tests.results.invented import invent


@pytest.fixture
def workspace(tmp_path):
    return ResultsFolder(tmp_path / "workspace")


def add(workspace, **options):
    iteration, (manifest, records) = workspace.create(), invent(("P", "F"), **options)
    iteration.write_manifest(manifest)
    for record in records:
        iteration.add_run("eval-1", record, None, "response.md")
    Summary.of(iteration.number, benchmark_of(iteration)).write(iteration.folder)
    return iteration


def dollars(iteration):
    return {role: used.cost_usd for role, used in benchmark_of(iteration).spent.items()}


def test_the_bill_starts_from_what_stored_runs_cost_and_counts_calls_that_left_no_run(workspace):
    iteration = add(workspace, runs={"usage": {"agent": Usage(calls=1, cost_usd=1)}})
    assert dollars(iteration) == {"agent": 2}
    iteration.add_call("agent", Usage(calls=1, cost_usd=0.5))
    iteration.add_call("grader", Usage(calls=1, cost_usd=0.25))
    assert dollars(iteration) == {"agent": 2.5, "grader": 0.25}
    with (iteration.folder / "spending.jsonl").open("a") as file:
        file.write('{"role": "age')
    assert dollars(iteration) == {"agent": 2.5, "grader": 0.25}


@pytest.mark.parametrize("ending", [KeyboardInterrupt, SystemExit])
def test_a_regrade_of_an_archive_is_on_the_bill_however_it_ends(workspace, ending):
    add(workspace).add_call("agent", Usage(calls=1, cost_usd=1))
    add(workspace)
    rotate(workspace, keep=1)
    with suppress(ending), opened(workspace, 1, write=True) as iteration:
        iteration.add_call("grader", Usage(calls=1, cost_usd=2))
        (iteration.folder / "new.txt").touch()
        raise ending
    with opened(workspace, 1) as iteration:
        assert dollars(iteration) == {"agent": 1, "grader": 2}
        assert (iteration.folder / "new.txt").exists() == (ending is KeyboardInterrupt)


def test_the_bill_is_not_written_through_a_link(workspace, tmp_path):
    iteration, mine = add(workspace), tmp_path / "mine.txt"
    mine.write_text("mine")
    (iteration.folder / "spending.jsonl").symlink_to(mine)
    iteration.add_call("agent", Usage(calls=1))
    assert mine.read_text() == "mine"


def test_an_iteration_killed_before_it_began_is_passed_over_or_resumed(workspace):
    assert workspace.to_resume(None).blank
    add(workspace)
    killed = workspace.create()
    with killed.locked():
        assert (workspace.find(None), workspace.to_resume(None)) == (2, killed)
    assert rotate(workspace, keep=1) == []


def test_a_run_killed_while_it_was_being_replaced_counts_as_not_run(workspace):
    iteration = add(workspace)
    (iteration.run_folder("eval-1", "with_skill", 1) / "run.json").unlink()
    assert benchmark_of(iteration).counts["with_skill"].not_run == 1


def test_no_cell_is_archived_while_its_comparison_is_the_newest_result(workspace):
    add(workspace)
    for _ in range(4):
        add(workspace, comparison=1)
    assert rotate(workspace, keep=2) == [1]
    add(workspace)
    assert rotate(workspace, keep=2) == [2, 3, 4]


def test_the_trend_joins_like_with_like_and_breaks_when_the_old_skill_changes(workspace):
    small, large = {"executor_model": "small"}, {"executor_model": "large", "baseline": "old_skill"}
    for options in (small, large | {"baseline_hash": "a"}, small, large | {"baseline_hash": "a"}):
        add(workspace, **options)
    latest = Summary.of(5, benchmark_of(add(workspace, **large, baseline_hash="b")))
    points = trend_points(workspace, latest)
    assert [point.joins for point in points] == [None, None, 1, 2, None]
    assert points[-1].changes == ["old skill"]
