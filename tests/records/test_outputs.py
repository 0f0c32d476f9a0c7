from skill_eval_inspect.records.outputs import read_snapshot, write_outputs
from skill_eval_inspect.records.store import Store
from tests.grading.runs import finished, said


def test_a_runs_folder_gets_its_work_and_recordings_and_nothing_lands_outside(tmp_path):
    recordings = {"tracker/find.json": Store(tmp_path / "files").add(b"{}")}
    made = dict.fromkeys(["docs/a.md", ".git/config", "../../escaped", "x" * 300], "content")
    run = finished(tmp_path, said("Done."), made=made, recordings=recordings)
    (folder := tmp_path / "run").mkdir()
    write_outputs(folder, run, "answer.md")
    written = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    assert written == ["mock-recordings/tracker/find.json", "outputs/answer.md", "outputs/docs/a.md", "snapshot.json"]
    assert not (tmp_path / "escaped").exists()
    assert read_snapshot(folder) == run.snapshot
