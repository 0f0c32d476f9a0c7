import json
from datetime import date

import pytest

from tests.support.scripted import say
from tests.support.skills import NO_TOOLS, case, contains, has_skill, skill_text, write, write_skill

CASES = [case(contains("work"), contains("zanzibar"), prompt=f"Job {n}.") for n in range(2)]
BROKEN = {"SKILL.md": skill_text("Broken.")}


@pytest.fixture
def skill(make_skill, model):
    model.agent = lambda request: say("work zanzibar" if has_skill(request) else "work")
    return make_skill(*CASES, config=NO_TOOLS)


@pytest.mark.parametrize(
    ("flag", "value", "code"), [("--min-pass-rate", 1, 0), ("--min-lift", 0.5, 0), ("--min-lift", 0.51, 1)]
)
def test_a_gate_is_on_the_point_estimate(cli, skill, flag, value, code):
    cli("run", skill, flag, value, code=code)
    cli("report", skill, code=code)


def test_a_flag_overrides_the_configs_gate_and_iterate_ignores_the_config(cli, skill):
    write(skill, BROKEN | {"skill-eval.toml": NO_TOOLS + "[skill_eval.gates]\nmin_pass_rate = 0.9\nmin_lift = 0\n"})
    assert "FAIL min_pass_rate" in cli("run", skill, code=1).out
    cli("run", skill, "--min-pass-rate", "0.5")
    cli("iterate", skill)


def test_incomplete_outranks_a_failed_gate(cli, skill):
    write_skill(skill, [*CASES, case(files=["absent"])], NO_TOOLS)
    cli("run", skill, "--min-lift", "0.9", code=3)


def test_no_regression_against_an_old_version(cli, model, skill, tmp_path):
    write(tmp_path, {"old/SKILL.md": skill_text()})
    assert "could never fail" in cli("run", skill, "--against", "old", "--no-regression", code=2).err
    assert not model.requests
    cli("validate", skill, "--against", "old", "--no-regression")
    assert (
        "The change hurts" in cli("validate", write(skill, BROKEN), "--against", "old", "--no-regression", code=1).out
    )


def test_record_changes_nothing_else_in_the_suite_and_later_runs_are_held_to_it(cli, skill):
    suite = skill / "evals/evals.json"
    before = suite.read_text().replace("\n", "\r\n").encode()
    suite.write_bytes(before)
    cli("validate", skill, "--record")
    stamps = {"last_validated": date.today().isoformat(), "baseline_score": 1}
    assert json.loads(suite.read_bytes()) == json.loads(before) | stamps
    kept = [
        line.rstrip(b",")
        for line in suite.read_bytes().split(b"\r\n")
        if not any(key.encode() in line for key in stamps)
    ]
    assert kept == [line.rstrip(b",") for line in before.split(b"\r\n")]
    assert "claude-sonnet-5-6" in (skill / "PERFORMANCE.md").read_text()
    cli("validate", skill, "--no-regression")

    recorded = {
        path: path.read_bytes() for path in (suite, skill / "evals/evals.baseline.json", skill / "PERFORMANCE.md")
    }
    write(skill, BROKEN)
    assert "below the suite's baseline_score of 100%" in cli("validate", skill).out
    assert "A regression against the recorded runs" in cli("validate", skill, "--no-regression", code=1).out
    assert "Not recorded" in cli("validate", skill, "--record", code=1).out
    assert recorded == {path: path.read_bytes() for path in recorded}
    assert "baseline_score" not in cli("validate", skill, "--model", "claude-haiku-5-5").out
    assert "cannot compare" in cli("validate", skill, "--model", "claude-haiku-5-5", "--no-regression", code=2).err
    suite.write_text(suite.read_text().replace("Job 1.", "Another job."))
    assert "baseline_score" not in cli("validate", skill).out


def test_a_score_written_by_hand_is_pointed_out_too(cli, skill):
    write(skill, BROKEN | {"evals/evals.json": json.dumps({"baseline_score": 0.8, "evals": CASES})})
    assert "below the suite's baseline_score of 80%" in cli("run", skill).out


def test_a_partial_run_is_not_recorded(cli, skill):
    write_skill(skill, [*CASES, case(files=["absent"])], NO_TOOLS)
    assert "Not recorded: the iteration is incomplete" in cli("validate", skill, "--record", code=3).out
    assert "baseline_score" not in (skill / "evals/evals.json").read_text()


def test_each_of_six_iterations_can_still_be_reported_and_regraded(cli, skill):
    for _ in range(6):
        cli("iterate", skill)
    assert sorted(path.name for path in skill.glob("evals/workspace/iteration-?")) == [
        f"iteration-{n}" for n in (4, 5, 6)
    ]
    write_skill(skill, [old | {"assertions": ["It says `work`", contains("absent")]} for old in CASES], NO_TOOLS)

    def rate(verb, number):
        result = cli(verb, skill, "--iter", number, "--json").json
        return result["metadata"]["iteration"], result["run_summary"]["with_skill"]["pass_rate"]["mean"]

    for n in range(1, 7):
        assert [rate("report", n), rate("grade", n), rate("report", n)] == [(n, 1), (n, 0.5), (n, 0.5)]
    assert (
        "archived-iterations/iteration-1/report.html"
        in cli("report", skill / "evals/workspace/archived-iterations/iteration-1").out
    )


def test_the_first_record_can_be_made_under_a_no_regression_gate(cli, skill):
    write(skill, {"skill-eval.toml": NO_TOOLS + "[skill_eval.gates]\nno_regression = true\n"})
    cli("validate", skill, "--record")
    assert "pass no_regression" in cli("validate", skill).out


def test_a_gate_flag_of_grade_is_not_kept(cli, skill):
    cli("run", skill)
    cli("grade", skill, "--min-lift", "0.9", code=1)
    cli("report", skill)


def test_recorded_runs_are_not_compared_across_deliveries(cli, skill):
    cli("validate", skill, "--record")
    assert "cannot compare" in cli("validate", skill, "--delivery", "discover", "--no-regression", code=2).err


def test_resume_never_takes_verdicts_on_other_assertions_for_its_own(cli, skill):
    cli("iterate", write_skill(skill, [case(contains("strict"))], NO_TOOLS))
    cli("grade", write_skill(skill, [case(contains("work"))], NO_TOOLS))
    assert cli("iterate", skill, "--resume", "--json").json["runs"][0]["result"]["pass_rate"] == 1
    assert (
        "the suite" in cli("iterate", write_skill(skill, [case(contains("strict"))], NO_TOOLS), "--resume", code=2).err
    )


def test_a_case_whose_fixtures_changed_is_not_graded_again(cli, skill):
    cases = [case(contains("work"), files=["evals/a.txt"])]
    cli("iterate", write_skill(skill, cases, NO_TOOLS, files={"evals/a.txt": "apple"}))
    assert "no stored run" in cli("grade", write(skill, {"evals/a.txt": "pear"}), code=2).err


def test_another_skills_runs_are_not_graded(cli, skill, tmp_path):
    cli("iterate", skill, "--workspace", tmp_path / "both")
    other = write_skill(tmp_path / "other", CASES, NO_TOOLS, files={"SKILL.md": skill_text(name="other")})
    assert "the runs of signer" in cli("grade", other, "--workspace", tmp_path / "both", code=2).err


def test_a_record_that_could_not_be_written_is_refused_before_any_call(cli, skill, model, tmp_path):
    (skill / "PERFORMANCE.md").symlink_to(tmp_path / "elsewhere.md")
    assert "PERFORMANCE.md" in cli("validate", skill, "--record", code=2).err
    assert not model.calls
