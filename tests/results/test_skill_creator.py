import json

import pytest

from tests.support.skills import NO_TOOLS, case, latest, write


def run(folder, passed, **more):
    grading = {"expectations": [{"text": "works", "passed": passed, "evidence": None}]} | more
    return {f"{folder}/grading.json": json.dumps(grading), f"{folder}/outputs/notes.md": f"Made in {folder}"}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "demo-workspace/iteration-1"


@pytest.mark.parametrize("layout", ["eval-1/{}", "eval-1/{}/run-0", "runs/eval-1/{}/run-1"])
@pytest.mark.parametrize("arms", [("with_skill", "baseline"), ("with_skill", "v1"), ("candidate", "baseline")])
def test_arms_of_any_name_are_read_in_every_layout(cli, folder, layout, arms):
    write(folder, run(layout.format(arms[0]), True) | run(layout.format(arms[1]), False))
    result = cli("report", folder, "--json").json
    assert (list(result["run_summary"]), result["lift"]["mean"]) == ([*arms, "delta"], 1)
    assert f"Made in {layout.format(arms[1])}" in (folder / "report.html").read_text()


def test_a_third_arm_is_named_and_arms_that_could_be_either_are_not_guessed(cli, folder, tmp_path):
    write(folder, run("eval-1/with_skill", True) | run("eval-1/without_skill", False) | run("eval-1/old_skill", True))
    assert "The arm old_skill is left out" in cli("report", folder).out
    other = write(tmp_path / "iteration-2", run("eval-1/a", True) | run("eval-1/b", False))
    assert "the arms a, b" in cli("report", other, code=2).err


def test_notes_are_kept_and_none_of_their_files_is_lost_however_often_it_is_reported(cli, folder):
    theirs = run("eval-1/with_skill", True, user_notes_summary={"workarounds": ["Used a fallback."]})
    reports = {"benchmark.json": json.dumps({"notes": ["Eval 1 is too easy."]}), "report.html": "<p>Theirs"}
    write(folder, theirs | reports)
    for _ in range(2):
        result = cli("report", folder, "--json").json
        assert (result["notes"][0], result["runs"][0]["notes"]) == ("Eval 1 is too easy.", ["Used a fallback."])
    kept = theirs | {name.replace(".", ".original."): text for name, text in reports.items()}
    assert {name: (folder / name).read_text() for name in kept} == kept
    assert len(list(folder.glob("*.original*"))) == 2
    assert [path.relative_to(folder).as_posix() for path in folder.rglob("outputs")] == ["eval-1/with_skill/outputs"]


def test_a_malformed_file_is_named_and_costs_only_its_own_run_until_it_is_mended(cli, folder):
    write(folder, run("eval-1/with_skill", True) | run("eval-2/with_skill", False))
    broken = ("eval-1/with_skill/timing.json", "eval-1/eval_metadata.json", "eval-2/with_skill/grading.json")
    result = cli("report", write(folder, dict.fromkeys(broken, "{")), "--json", code=3).json
    assert [made["status"] for made in result["runs"]] == ["graded", "error"]
    assert all(name in " ".join(result["notes"]) for name in broken)
    mended = cli("report", write(folder, run("eval-2/with_skill", False)), "--json").json
    assert mended["run_summary"]["with_skill"]["pass_rate"]["mean"] == 0.5


def test_skill_creators_viewer_finds_the_prompt_beside_each_of_our_runs(cli, make_skill):
    cli("run", skill := make_skill(case(), config=NO_TOOLS))
    runs = [outputs.parent for outputs in latest(skill).rglob("outputs")]
    prompts = [json.loads((made.parent / "eval_metadata.json").read_text())["prompt"] for made in runs]
    assert prompts == ["Do the work."] * 2
