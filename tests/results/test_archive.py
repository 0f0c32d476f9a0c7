import json
import os
import random
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from skill_eval_inspect.commands.publish import publish
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.records.ids import RunId
from skill_eval_inspect.records.verdicts import Grading, Verdict
from skill_eval_inspect.results.archive import opened, rotate, visible_folder
from skill_eval_inspect.results.iteration import InUseError
from skill_eval_inspect.results.workspace import ResultsFolder
from tests.reports.builder import Run, build


@pytest.fixture
def workspace(tmp_path):
    return ResultsFolder(tmp_path / "workspace")


def add(workspace, *runs):
    """An iteration with a case for each run."""
    iteration = build(workspace.create(), {f"case-{n}": ([run],) for n, run in enumerate(runs or ["PF"])})
    publish(iteration, workspace)
    return iteration


def contents(folder):
    return {
        path.relative_to(folder): path.readlink() if path.is_symlink() else path.is_dir() or path.read_bytes()
        for path in folder.rglob("*")
        if path.name != ".lock"
    }


def archived(workspace, name=""):
    return workspace.folder / "archived-iterations" / name


def indexed(workspace):
    return {row["iteration"]: row for row in json.loads(archived(workspace, "index.json").read_text())["iterations"]}


def pass_everything(iteration):
    manifest, records = iteration.read()
    for case, record in zip(manifest.cases, records, strict=True):
        grading = Grading(expectations=[Verdict(text="new", passed=True)])
        record.model_copy(update={"grading": grading}).write(iteration.run_folder(case.slug, record.arm, record.epoch))


def test_after_six_iterations_each_can_be_reported_and_regraded(workspace):
    for number in range(1, 7):
        add(workspace, Run("PF", files={"out.txt": f"from {number}"}))
        rotate(workspace, keep=3)
    assert [iteration.number for iteration in workspace.live()] == [4, 5, 6]
    for number in range(1, 7):
        with opened(workspace, number, write=True) as iteration:
            assert publish(iteration, workspace).pass_rate == 0.5
            assert iteration.finished_run(RunId("eval-1", "with_skill", 1)).read("out.txt") == f"from {number}".encode()
            pass_everything(iteration)
            publish(iteration, workspace)
        assert "the pass rate is 100%" in (visible_folder(workspace, number) / "report.html").read_text()
        with opened(workspace, number) as iteration:
            assert iteration.read()[1][0].grading.pass_rate == 1
    assert {number: row["pass_rate"] for number, row in indexed(workspace).items()} == {1: 1, 2: 1, 3: 1}
    assert "[iteration-3](iteration-3/)" in archived(workspace, "INDEX.md").read_text()
    assert workspace.create().number == 7


def test_an_archive_gives_back_every_file_link_and_mode(workspace):
    first = add(workspace, Run("F", fixtures={"big.bin": random.randbytes(2 << 20)}, files={"é/ü b.txt": "x"})).folder
    for name in ("logs/a.eval", "feedback.json", "notable/mine.txt", "iteration.zip", "run.sh"):
        (first / name).parent.mkdir(exist_ok=True)
        (first / name).write_text(name)
    (first / "run.sh").chmod(0o755)
    (first / "empty").mkdir()
    (first / "link").symlink_to("../elsewhere")
    before = contents(first)
    add(workspace)
    assert rotate(workspace, keep=1) == [1]
    assert (visible_folder(workspace, 1) / "feedback.json").read_text() == "feedback.json"
    with opened(workspace, 1) as iteration:
        assert iteration.folder.name == "iteration-1"
        assert contents(iteration.folder) == before
        assert os.access(iteration.folder / "run.sh", os.X_OK)
    assert not iteration.folder.exists()


def test_a_large_fixture_is_stored_once_across_archives(workspace):
    big = random.randbytes(2 << 20)
    for _ in range(3):
        add(workspace, Run("P", fixtures={"big.bin": big}))
    rotate(workspace, keep=1)
    first, second = archived(workspace).glob("iteration-*/files/*")
    assert first.samefile(second)


def test_notable_holds_first_failures_then_regressions_then_pointers(workspace):
    for marks in (("PF", "PP"), ("PF", "FP"), ("PP", "FP"), ("PF", "PP"), ("FP", "PP"), ("PP", "PP")):
        add(workspace, *marks)
        rotate(workspace, keep=1)
    held = {
        number: sorted(str(path.relative_to(folder)) for path in folder.glob("*/[sw]*"))
        for number in range(1, 6)
        if (folder := archived(workspace, f"iteration-{number}/notable"))
    }
    assert held == {
        1: ["eval-1/with_skill"],
        2: ["eval-2/with_skill"],
        3: [],
        4: ["eval-1/same_as.json"],
        5: ["eval-1/with_skill"],  # The same score, but an assertion that passed now fails.
    }
    with opened(workspace, 1, write=True) as iteration:
        pass_everything(iteration)
        publish(iteration)
    pointer = archived(workspace, "iteration-4/notable/eval-1/same_as.json")
    assert (pointer.parent / json.loads(pointer.read_text())["path"] / "with_skill/run-1/grading.json").is_file()


def test_iterations_in_use_and_other_tools_folders_stay(workspace):
    workspace.create().folder.joinpath("theirs.txt").write_text("x")
    busy, _, _ = add(workspace), add(workspace), add(workspace)
    with busy.locked():
        assert rotate(workspace, keep=1) == [3]
    assert rotate(workspace, keep=1) == [2]
    assert list(contents(workspace.at(1).folder)) == [Path("theirs.txt")]


def test_another_tools_archive_is_neither_overwritten_nor_opened(workspace, recwarn):
    for _ in range(3):
        add(workspace)
    for name in ("iteration-0/summary.json", "iteration-1/summary.json", "index.json"):
        archived(workspace, name).parent.mkdir(parents=True, exist_ok=True)
        archived(workspace, name).write_text('{"iteration": 1}')
    assert rotate(workspace, keep=1) == [2]
    assert "a different iteration" in str(recwarn.pop().message)
    assert list(contents(archived(workspace, "iteration-1"))) == [Path("summary.json")]
    assert archived(workspace, "index.original.json").read_text() == '{"iteration": 1}'
    with pytest.raises(InputError, match="Another tool"), opened(workspace, 0):
        pass


def test_two_commands_at_once_archive_each_iteration_once(workspace):
    for _ in range(5):
        add(workspace)
    with ThreadPoolExecutor(4) as pool:
        moved = [number for numbers in pool.map(rotate, [workspace] * 4, [1] * 4) for number in numbers]
    assert sorted(moved) == list(indexed(workspace)) == [1, 2, 3, 4]


def rotate_until_killed(workspace, step):
    """Ends a child process, with no clean-up, at its `step`th change to the disk. False if it finished first."""
    if (child := os.fork()) == 0:
        left = iter(range(step))

        def mortal(call):
            return lambda *args, **options: os._exit(1) if next(left, None) is None else call(*args, **options)

        for name in ("rename", "replace", "link", "fsync", "rmdir"):
            setattr(os, name, mortal(getattr(os, name)))
        try:
            rotate(workspace, keep=1)
        finally:
            os._exit(0)
    return os.waitpid(child, 0)[1] != 0


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_crash_at_any_step_loses_nothing_and_the_next_call_finishes(workspace, tmp_path):
    before = contents(add(workspace).folder)
    add(workspace)
    for step in range(200):
        copy = ResultsFolder(shutil.copytree(workspace.folder, tmp_path / str(step), symlinks=True))
        killed = rotate_until_killed(copy, step)
        for _ in ("after the crash", "after the next call"):
            with opened(copy, 1) as iteration:
                assert contents(iteration.folder) == before
            rotate(copy, keep=1)
        assert list(indexed(copy)) == [1]
        assert not copy.at(1).folder.exists()
        assert not list(copy.folder.rglob(".draft-*"))
        if not killed:
            break
    assert 20 < step < 199


def test_a_full_disk_leaves_the_iteration_live(workspace, monkeypatch, recwarn):
    before = contents(add(workspace).folder)
    add(workspace)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert rotate(workspace, keep=1) == []
    assert "No space" in str(recwarn.pop().message)
    assert contents(workspace.at(1).folder) == before


def test_iterations_that_were_never_reported_or_are_damaged_are_archived_too(workspace):
    build(workspace.create(), {"a": (["PF"],)})
    (build(workspace.create(), {"a": (["PF"],)}).folder / "iteration.json").write_text("{")
    add(workspace)
    assert rotate(workspace, keep=1) == [1, 2]
    assert [row["pass_rate"] for row in indexed(workspace).values()] == [0.5, None]


@pytest.fixture
def archive(workspace):
    add(workspace), add(workspace)
    rotate(workspace, keep=1)
    return visible_folder(workspace, 1)


def test_a_block_that_fails_or_only_reads_changes_nothing(workspace, archive):
    before = contents(archive)
    with pytest.raises(KeyError), opened(workspace, 1, write=True) as iteration:  # noqa: PT012
        pass_everything(iteration)
        raise KeyError
    with opened(workspace, 1) as iteration:
        (iteration.folder / "report.html").write_text("changed in place")
    assert contents(archive) == before


def test_feedback_saved_into_an_archive_is_read_and_outlives_a_regrade(workspace, archive):
    (archive / "feedback.json").write_text("first")
    with opened(workspace, 1, write=True) as iteration:
        assert (iteration.folder / "feedback.json").read_text() == "first"
        (archive / "feedback.json").write_text("second")
    assert (archive / "feedback.json").read_text() == "second"


def test_one_command_at_a_time_writes_to_an_archive(workspace, archive):
    with opened(workspace, 1, write=True), pytest.raises(InUseError), opened(workspace, 1, write=True):
        pass


def test_a_zip_cannot_write_outside_its_folder(workspace, archive, tmp_path):
    link = zipfile.ZipInfo("out")
    link.external_attr = 0o120777 << 16
    with zipfile.ZipFile(archive / "iteration.zip", "a") as packed:
        packed.writestr(link, str(tmp_path))
        for name in ("out/escaped", f"../../../../..{tmp_path}/escaped", f"{tmp_path}/escaped"):
            packed.writestr(name, "x")
    with opened(workspace, 1):
        assert not (tmp_path / "escaped").exists()


def test_a_damaged_zip_is_named(workspace, archive):
    (archive / "iteration.zip").write_bytes(b"nonsense")
    with pytest.raises(InputError, match=r"iteration\.zip is damaged"), opened(workspace, 1):
        pass
