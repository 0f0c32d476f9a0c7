import pytest

from skill_eval_inspect.records.runs import Obstacle
from tests.results.invented import benchmark, found

UNFAIR = {"excluded": "Its prompt names the skill."}


def test_an_excluded_case_is_in_no_comparison_of_the_arms():
    cases = ("PP PP", "PF PF"), ("PFF PFF", "PPF PPF"), ("PF PF", "PF PF")
    result = benchmark(*cases, planned={2: UNFAIR, 3: UNFAIR}, gates={"min_lift": 0.5})
    assert (result.lift.mean, result.lift.cases, result.run_summary.delta.pass_rate) == (0.5, 1, "+0.50")
    assert [case.lift for case in result.cases] == [0.5, None, None]
    assert result.exit_code == 0
    assert {finding.kind: finding.cases for finding in result.findings} == {
        "excluded_cases": (2, 3),
        "assertions_passing_in_both_arms": (1,),
    }
    assert (
        "the skill. To have the edit drafted, run `skill-eval audit 'my skills/demo'`"
        in found(result)["excluded_cases"]
    )


def test_with_every_case_excluded_there_is_no_lift_and_its_gate_fails():
    result = benchmark(("P", "F"), planned={1: UNFAIR}, gates={"min_lift": -1})
    assert (result.lift, result.overhead, result.pass_rate, result.exit_code) == (None, None, 1, 1)


def test_a_good_result_with_nothing_to_do_has_no_finding():
    assert not benchmark(("PP PP", "FF FF"), whole_suite=False, runs={"reused": True}).findings
    assert list(found(benchmark(("PP PP", "FF FF")))) == ["saturated_suite"]


def test_findings_give_real_counts():
    messages = found(benchmark(("FPP FPF FPP", "FPF FPF FPF")))
    assert messages["assertions_failing_in_both_arms"].startswith("Failed in all 6 runs, with and without the skill")
    assert '"claim 3" (case 1, passed 2 of 3)' in messages["flaky_assertions"]


def test_against_an_old_version_findings_name_it_and_pass_over_what_stayed_the_same():
    messages = found(benchmark(("PF", "PP"), ("P", "P"), baseline="old_skill", against="v1.2"))
    assert list(messages) == ["cases_the_skill_hurts"]
    assert "lower with the new skill than with the old skill (v1.2) in case 1" in messages["cases_the_skill_hurts"]


@pytest.mark.parametrize(
    ("fields", "advice"),
    [
        ({"killed_commands": ["npm test"]}, '"npm test". Raise limits.command_seconds'),
        ({"refused": True}, "refusing the task: 1 with the skill, 1 without the skill"),
        ({"ended_on_question": True}, "2 runs (case 1) ended on an unanswered question"),
        ({"wrote_outside": ["/tmp/out.csv"]}, 'outside the workspace, where neither checks nor the grader look: "/tmp'),
        ({"obstacles": [Obstacle(kind="host", name="a.test:8080")]}, "`--allow-host a.test:8080`"),
        ({"obstacles": [Obstacle(kind="host", name="$(x)")]}, "`--allow-host '$(x)'`"),
        ({"skill_loaded": False}, "1 run (case 1) never loaded the skill"),
    ],
)
def test_what_got_in_a_runs_way_is_named_with_its_fix(fields, advice):
    (finding,) = benchmark(("P", "F"), runs=fields, whole_suite=False).findings
    assert advice in finding.message


def test_what_the_agent_ignores_is_named():
    message = found(benchmark(("F",), agent="builtin", not_honoured=("hooks", "subagents")))["not_honoured"]
    assert "hooks, subagents. To test that too, pass --agent claude-code" in message


def test_a_command_in_a_finding_has_its_path_and_iteration():
    assert (
        "`skill-eval grade 'my skills/demo' --workspace results --iter 7`" in found(benchmark(("?",)))["ungraded_runs"]
    )
