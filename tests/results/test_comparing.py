from statistics import fmean

import numpy as np

from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.results.comparing import compare_cells
from skill_eval_inspect.results.statistics import holm
from tests.results.invented import as_marks, benchmark

GAINS, ABLE, UNABLE = ("P P P", "F F F"), ("P P P", "P P P"), ("F F F", "F F F")


def cell(model, cost, *cases, **metadata):
    return benchmark(*cases, executor_model=model, runs={"usage": {"agent": Usage(calls=1, cost_usd=cost)}}, **metadata)


def test_it_says_which_cells_the_skill_helps_and_which_is_cheapest_among_the_best():
    tiny, large = cell("tiny", 0.001, *[UNABLE] * 4), cell("large", 0.1, *[ABLE] * 4)
    small = cell("small", 0.01, *[GAINS] * 3, ("P P F", "F F F"))
    result = compare_cells(1, [tiny, small, large])
    assert [(c.label, c.verdict, c.worse_than_best) for c in result.cells] == [
        ("tiny", "inconclusive", True),
        ("small", "helps", False),
        ("large", "inconclusive", False),
    ]
    assert (result.best, result.cheapest, result.exit_code) == ("large", "small", 0)
    assert result.conclusions == (
        "Allowing for 3 cells, the skill helps with small (+0.92); "
        "it is inconclusive with tiny (+0.00), large (+0.00).",
        "The cheapest cell that is not measurably worse than the best (large, 100%) is small: 92% at $0.0100 a run.",
        "With the skill, small cannot be told apart from large without it (-0.08, p = 1.000).",
    )
    assert [(case.id, case.pass_rates) for case in result.differing_cases][-1] == (4, (0, 0.6667, 1))


def test_a_verdict_that_one_cell_would_get_alone_allows_for_the_others():
    gains, level = cell("a", 1, ("P P P P", "F F F F")), cell("b", 1, ("P P P P", "P P P P"))
    assert gains.lift.verdict == "helps"
    assert compare_cells(1, [gains, level]).cells[0].verdict == "inconclusive"
    assert holm([0.04, 0.01, 0.03]) == [0.06, 0.03, 0.06]


def test_cells_are_labelled_by_what_differs():
    cells = [cell("m", 1, GAINS, agent=agent, effort=effort) for agent in ("a", "b") for effort in ("low", "high")]
    assert [one.label for one in compare_cells(1, cells).cells[:2]] == ["a + low effort", "a + high effort"]


def test_no_cell_is_advised_on_missing_runs_or_an_unknown_price():
    whole, broken = cell("large", 0.1, GAINS, GAINS), cell("small", 0.01, GAINS, ("E E E", "F F F"))
    result = compare_cells(1, [broken, whole])
    assert (result.cheapest, result.exit_code) == ("large", 3)
    assert compare_cells(1, [cell("mine", None, GAINS, GAINS), whole]).cheapest is None
    assert compare_cells(1, [cell("a", 1, ("E",)), cell("b", 1, ("E",))]).best is None


def test_a_suite_too_small_to_tell_cells_apart_says_so():
    result = compare_cells(1, [cell("small", 0.01, UNABLE), cell("large", 0.1, ABLE)])
    assert any("no cell could be measurably worse" in sentence for sentence in result.conclusions)


def false_differences(trials, cells=3, cases=5, epochs=3):
    random, claims = np.random.default_rng(0), []
    for _ in range(trials):
        scores = random.binomial(5, random.uniform(0.2, 0.8, (cases, 1)), (cells, 1, cases, epochs)) / 5
        result = compare_cells(1, [cell(f"m{n}", 1, *as_marks(scores[n])) for n in range(cells)])
        claims.append(any(one.worse_than_best for one in result.cells))
    return fmean(claims)


def test_identical_cells_are_called_different_at_most_one_time_in_twenty():
    assert false_differences(200) <= 0.05
