"""Budgets, and never paying twice."""

import pytest

from tests.support.scripted import call, steps
from tests.support.skills import NO_TOOLS, case, command, contains, latest, skill_text, write, write_skill

CASES = [case("It says `done`", contains("done"), prompt=f"Job {n}.") for n in range(2)]
TRIAL = 1
A_DOLLAR_A_CALL = '[skill_eval.pricing]\n"claude-sonnet-5-6" = { input = 10000, output = 0 }\n'


@pytest.fixture
def validated(cli, model, make_skill):
    skill = make_skill(*CASES, config=NO_TOOLS)
    cli("validate", skill)
    assert len(model.requests) == 24
    model.requests.clear()
    return skill


def test_a_second_validate_after_editing_the_skill_makes_half_the_calls(cli, model, validated):
    result = cli("validate", write(validated, {"SKILL.md": skill_text("Edited.")}), "--json").json
    assert len(model.requests) == 12
    assert {(run["configuration"], run["reused"]) for run in result["runs"]} == {
        ("with_skill", False),
        ("without_skill", True),
    }
    assert all((latest(validated) / "logs" / run["log"]).is_file() for run in result["runs"])
    assert (result["spent"]["agent"]["calls"], result["spent"]["grader"]["calls"]) == (6, 6 + TRIAL)


@pytest.mark.parametrize(
    ("assertions", "gradings"), [(["It says `done`", contains("no")], 6), (["It says `absent`", contains("done")], 12)]
)
def test_changed_assertions_only_regrade_the_baseline(cli, model, validated, assertions, gradings):
    write_skill(validated, [old | {"assertions": assertions} for old in CASES], NO_TOOLS)
    result = cli("validate", validated, "--json").json
    assert (len(model.asked("agent")), len(model.asked("grader"))) == (6, gradings)
    assert {run["result"]["pass_rate"] for run in result["runs"]} == {0.5}


@pytest.mark.parametrize("flags", [["--fresh"], ["--min-lift", "-1"], ["--record"], ["--model", "claude-haiku-5-5"]])
def test_flags_that_rule_out_reuse(cli, model, validated, flags):
    cli("validate", validated, *flags)
    assert len(model.asked("agent")) == 12


@pytest.mark.parametrize("change", [{"prompt": "Other."}, {"limits": {"turns": 9}}, {"files": ["evals/a.txt"]}])
def test_only_the_changed_cases_baseline_runs_anew(cli, model, validated, change):
    cli("validate", write_skill(validated, [CASES[0] | change, CASES[1]], NO_TOOLS, {"evals/a.txt": "a"}))
    assert len(model.asked("agent")) == 9


@pytest.mark.docker
def test_a_changed_command_check_or_hidden_file_needs_a_new_baseline(cli, make_skill):
    skill = make_skill(case(command("sh c", files=[{"from": "evals/c", "to": "c"}])), files={"evals/c": "true"})
    reused = [
        cli("run", write(skill, {"evals/c": text}), "--json").json["runs"][1]["reused"]
        for text in ("true", "true", ":")
    ]
    assert reused == [False, True, False]


def test_reuse_reaches_into_the_archive_and_ends_after_a_day(cli, model, validated, monkeypatch):
    for _ in range(3):
        cli("iterate", validated, "--case", "1")
    assert cli("validate", validated, "--json").json["runs"][-1]["reused"]
    monkeypatch.setattr("skill_eval_inspect.plan.reuse.MAX_AGE_SECONDS", 0)
    assert not cli("validate", validated, "--json").json["runs"][-1]["reused"]


def test_a_dry_run_shows_runs_calls_and_cost_and_does_nothing(cli, model, make_skill, no_docker):
    skill = make_skill(*CASES)
    plan = cli("validate", skill, "--dry-run", "--json").json
    assert (plan["runs"], plan["agent_calls"], plan["grader_calls"]) == (12, 96, 12)
    assert plan["cost_usd"] > 0
    assert "= 12 runs" in cli("validate", skill, "--dry-run").out
    assert (model.requests, (skill / "evals/workspace").exists()) == ([], False)


def test_a_dry_run_learns_from_the_last_iteration(cli, validated):
    plan = cli("validate", validated, "--dry-run", "--json").json
    assert (plan["agent_calls"], plan["basis"]) == (12, "from iteration 1")


def test_a_budget_buys_whole_pairs_for_agent_and_grader_and_resume_makes_the_rest(cli, model, make_skill):
    model.agent = steps(call("list_files"), call("list_files"))
    skill = make_skill(*CASES, config=A_DOLLAR_A_CALL)
    result = cli("validate", skill, "--max-cost", "10", "--sandbox", "folder", "--json", code=3).json
    assert len(model.requests) == 8
    assert sum(used["cost_usd"] for used in result["spent"].values()) == pytest.approx(8 + TRIAL)
    graded = [(run["configuration"], run["result"]["pass_rate"]) for run in result["runs"] if run["status"] == "graded"]
    assert graded == [("with_skill", 1), ("without_skill", 1)]
    assert "budget of $10" in result["stopped"]
    assert cli("validate", skill, "--resume", "--sandbox", "folder", "--json").json["complete"]


def test_a_budget_that_suffices_stops_nothing(cli, make_skill):
    assert cli("validate", make_skill(*CASES, config=NO_TOOLS + A_DOLLAR_A_CALL), "--max-cost", "24.5", "--json").json[
        "complete"
    ]


def test_a_skills_own_prices_cannot_lower_what_the_budget_counts(cli, model, make_skill):
    free = '[skill_eval.pricing]\n"claude-sonnet-5-6" = { input = 0, output = 0 }\n'
    cli("validate", make_skill(*CASES, config=NO_TOOLS + free), "--max-cost", "0.001", code=3)
    assert len(model.requests) < 6


def test_resuming_under_a_gate_replaces_the_reused_runs(cli, validated):
    cli("validate", validated)
    assert not any(
        run["reused"] for run in cli("validate", validated, "--resume", "--min-lift", "0", "--json").json["runs"]
    )


def test_a_baseline_graded_by_another_model_is_graded_again(cli, model, validated):
    other = ("--grader-model", "claude-haiku-5-5")
    cli("grade", validated, "--case", "1", *other)
    model.requests.clear()
    cli("validate", validated, *other)
    assert len(model.asked("grader")) == 6 + 3
