import json
from itertools import product
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import permutation_test

from benchmarks.verdicts import coverage, p_values, suites
from skill_eval_inspect.results.statistics import Pair, can_conclude, interval, p_value, size_needed
from tests.support.skills import write

SCORES = st.lists(st.sampled_from([0, 0.25, 0.5, 1]), min_size=2, max_size=4)


def stored(folder, arms):
    """An iteration as skill-creator lays it out, from each arm's (passed, total) by case and epoch."""
    files = {}
    for arm, cases in arms.items():
        for number, epochs in enumerate(cases, 1):
            for epoch, (passed, total) in enumerate(epochs, 1):
                run = f"eval-{number}-case/{arm}/run-{epoch}"
                expectations = [{"text": f"Claim {n}", "passed": n < passed, "evidence": ""} for n in range(total)]
                files[f"{run}/grading.json"] = json.dumps({"expectations": expectations})
                files[f"{run}/timing.json"] = json.dumps(
                    {"total_tokens": 100 * passed, "total_duration_seconds": total}
                )
    return write(folder / "iteration-1", files)


def test_a_large_looking_lift_at_one_epoch_is_inconclusive(cli, tmp_path):
    totals = (10, 8, 8, 7, 8)
    arms = {
        "with_skill": [[(n, n)] for n in totals],
        "without_skill": [[pair] for pair in zip((7, 7, 7, 7, 6), totals, strict=True)],
    }
    folder = stored(tmp_path, arms)
    result, shown = cli("report", folder, "--json").json, cli("report", folder).out
    assert "100% ± 0" in shown
    assert "84% ± 12" in shown
    assert (result["lift"]["epochs_to_settle"], result["lift"]["cases_to_settle"]) == (2, 10)
    assert result["run_summary"]["delta"] == {"pass_rate": "+0.16", "time_seconds": "+0.0", "tokens": "+140"}
    assert [round(end, 3) for end in result["lift"]["ci95"]] == [0.013, 0.307]
    assert (result["lift"]["verdict"], result["lift"]["p_value"]) == ("inconclusive", 0.125)
    found = {finding["kind"]: finding["cases"] for finding in result["findings"]}
    assert (found["saturated_suite"], found["cases_that_gain_nothing"]) == ([], [4])


def test_the_lift_is_the_mean_of_the_table_and_takes_only_cases_graded_in_both_arms(cli, tmp_path):
    arms = {"with_skill": [[(4, 4), (2, 4)], [(1, 4)], [(4, 4)] * 2], "without_skill": [[(1, 4)] * 2, [(2, 4)] * 2]}
    result = cli("report", stored(tmp_path, arms), "--json").json
    assert [case["lift"] for case in result["cases"]] == [0.5, -0.25, None]
    assert (result["lift"]["mean"], result["lift"]["cases"]) == (0.125, 2)
    assert [case["arms"]["with_skill"]["pass_k"] for case in result["cases"]] == [False, None, True]
    assert result["spread"]["with_skill"] == {"across_epochs": 0.25, "across_cases": 0.3819}
    found = {finding["kind"]: finding["cases"] for finding in result["findings"]}
    assert found["cases_the_skill_hurts"] == [2]
    assert found["flaky_assertions"] == [1]
    assert (found["assertions_passing_in_both_arms"], found["assertions_failing_in_both_arms"]) == ([1, 2], [2])


def test_identical_arms_are_called_different_at_most_one_time_in_twenty():
    for cases, epochs in product((2, 5, 20), (1, 3, 5)):
        assert np.mean(p_values(suites(2000, cases, epochs, 0), 1000) <= 0.05) <= 0.05 + 2 * (0.05 * 0.95 / 2000) ** 0.5


def test_a_real_gain_is_found():
    assert np.mean(p_values(suites(200, 10, 3, 0.2), 1000) <= 0.05) > 0.8


def test_the_simulation_gives_the_products_p_values_and_intervals():
    scores = suites(30, 5, 3, 0.1)
    trials = [[Pair(*map(list, arms)) for arms in zip(*scores[:, n], strict=True)] for n in range(30)]
    assert p_values(scores, 20_000) == pytest.approx([p_value(pairs) for pairs in trials], abs=0.02)
    assert coverage(scores, 0.2) == pytest.approx(fmean(low <= 0.2 <= high for low, high in map(interval, trials)))


def test_rounding_of_stored_scores_does_not_break_a_tie():
    thirds = [Pair([1, 2 / 3, 1 / 3], [0, 1 / 3, 2 / 3]), Pair([2 / 3, 2 / 3, 1], [1 / 3, 1, 0])]
    assert p_value([Pair(*([round(x, 4) for x in arm] for arm in pair)) for pair in thirds]) == p_value(thirds)


def test_repeats_of_one_case_are_not_independent_cases():
    one_case = [Pair([1] * 20, [0] * 20)]
    assert p_value(one_case) < 0.001
    assert interval(one_case) is None
    low, high = interval([*one_case, Pair([0.5] * 20, [0.5] * 20), Pair([0.5] * 20, [0.5] * 20)])
    assert low < 0 < high


@settings(derandomize=True, deadline=None, max_examples=40)
@given(SCORES, SCORES)
def test_one_cases_p_value_is_scipys(treated, control):
    expected = permutation_test(
        (treated, control), lambda a, b: round(abs(fmean(a) - fmean(b)), 9), alternative="greater"
    )
    assert p_value([Pair(treated, control)]) == pytest.approx(expected.pvalue)


def test_drawn_relabellings_agree_with_trying_them_all():
    pairs = [Pair([1, 0.5, 1], [0.5, 0.5, 1]), Pair([1, 1, 0], [0, 0.5, 0]), Pair([1, 0.2, 0.4], [0.2, 0.2, 0.6])]
    assert p_value(pairs, 7999) == pytest.approx(p_value(pairs, 8000), abs=0.02)


@pytest.mark.parametrize(
    ("cases", "epochs", "can"), [(5, 1, False), (6, 1, True), (1, 3, False), (1, 4, True), (2, 2, False), (2, 3, True)]
)
def test_the_smallest_plans_that_can_reach_a_verdict(cases, epochs, can):
    assert can_conclude([(epochs, epochs)] * cases) is can


def test_the_size_to_settle_is_the_smallest_that_would():
    assert size_needed([Pair([1] * 3, [0] * 3)], 3) == (4, 2)
    assert size_needed([Pair([1, 0], [0, 1])], 2) == (None, None)
