"""A verdict, a finding or a passed gate stands only if it would hold whatever the missing runs scored."""

from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skill_eval_inspect.records.manifest import Recorded
from tests.results.invented import benchmark, found

GAINS = ("P P P", "F F F")
ABOUT_SCORES = {
    *("saturated_suite", "cases_the_skill_hurts", "cases_that_gain_nothing"),
    *("assertions_failing_in_both_arms", "assertions_passing_in_both_arms"),
}


@pytest.mark.parametrize("missing", ["E E E", "? ? ?", "- - -"])
def test_many_missing_runs_in_one_arm_leave_no_verdict_gate_or_saturation(missing):
    result = benchmark(GAINS, GAINS, *[(missing, "P P P")] * 4, gates={"min_lift": 0.5, "min_pass_rate": 0.9})
    assert (result.lift.mean, result.lift.verdict, result.lift.p_value) == (1, "inconclusive", 1)
    assert [gate.passed for gate in result.gates] == [False, False]
    assert "could bring it to 0.3333, below 0.9" in result.gates[0].message
    assert "With 12 runs missing, the lift could be anywhere from -0.33 to +0.33" in found(result)["verdict_left_open"]
    assert "saturated_suite" not in found(result)


def test_what_one_missing_run_cannot_change_stands():
    result = benchmark(*[GAINS] * 5, ("P P E", "F F F"), gates={"min_lift": 0.9, "min_pass_rate": 0.9})
    assert (result.lift.verdict, [gate.passed for gate in result.gates]) == ("helps", [True, True])
    assert result.exit_code == 3


def test_missing_runs_that_could_hide_a_regression_fail_no_regression():
    same, lost, gates = "P P P", "P E E", {"no_regression": True}
    recorded = Recorded(score=1, pass_rates={f"key-{n}": (1, 1, 1) for n in range(1, 5)})
    for result in (
        benchmark(*[(lost, same)] * 4, baseline="old_skill", gates=gates),
        benchmark(*[(lost,)] * 4, recorded=recorded, gates=gates),
    ):
        assert not result.gates[0].passed
        assert result.gates[0].message.startswith("8 missing runs could hide a regression")
    assert benchmark((lost, same), *[(same, same)] * 3, baseline="old_skill", gates=gates).gates[0].passed


def test_cases_that_cannot_run_or_have_nothing_to_grade_are_not_missing():
    planned = {3: {"blocked": "No such file."}, 4: {"assertions": []}}
    result = benchmark(GAINS, GAINS, ("- - -",) * 2, ("E E E",) * 2, planned=planned)
    assert (result.lift.verdict, result.lift.missing, result.complete) == ("helps", None, False)
    assert "stopped_early" not in found(result)


def test_runs_that_never_started_are_not_run_and_not_errors():
    result = benchmark(("P P -", "F - -"))
    assert [(counts.errored, counts.not_run) for counts in result.counts.values()] == [(0, 1), (0, 2)]
    assert "3 runs were not run" in found(result)["stopped_early"]


def arm(likely):
    return st.lists(st.sampled_from([likely] * 6 + ["PF", "FF", "PP"]), min_size=3, max_size=3)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(arm("PP"), arm("FF")), min_size=2, max_size=3), st.booleans(), st.randoms())
def test_whatever_is_claimed_holds_for_every_score_of_the_missing_runs(cases, swapped, random):
    cases = [case[::-1] if swapped else case for case in cases]
    holes = random.sample(list(product(range(len(cases)), range(2), range(3))), 2)

    def with_scores(scores):
        for (case, place, epoch), score in zip(holes, scores, strict=True):
            cases[case][place][epoch] = score
        gates = {"min_lift": 0.4, "min_pass_rate": 0.7, "no_regression": True}
        return benchmark(*([" ".join(runs) for runs in case] for case in cases), baseline="old_skill", gates=gates)

    def claims(result):
        verdicts = {result.lift.verdict} - {"inconclusive"}
        findings = {(f.kind, case) for f in result.findings if f.kind in ABOUT_SCORES for case in f.cases or [None]}
        return verdicts | findings | {gate.name for gate in result.gates if gate.passed}

    claimed = claims(with_scores("EE"))
    for scores in product(["FF", "PF", "PP"], repeat=2):
        assert claimed <= claims(with_scores(scores))
