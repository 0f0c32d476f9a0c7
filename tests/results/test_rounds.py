import numpy as np
import pytest

from benchmarks.verdicts import in_rounds, suites
from skill_eval_inspect.records.manifest import Recorded
from skill_eval_inspect.results.aggregate import aggregate
from skill_eval_inspect.results.looks import allowing_for_looks, looks
from skill_eval_inspect.results.rounds import first_round, next_round
from tests.results.invented import as_marks, benchmark, invent


def played(*cases, max_epochs=8, **options):
    """The benchmark at which the rounds stop. Each arm's runs repeat for as long as they are needed."""
    epochs = first_round(max_epochs)
    while True:
        so_far = ([" ".join((runs.split() * epochs)[:epochs]) for runs in case] for case in cases)
        manifest, records = invent(*so_far, max_epochs=max_epochs, **options)
        if (epochs := next_round(manifest, records)) is None:
            return aggregate(manifest, records)


def ending(result):
    return result.rounds.reason, result.rounds.epochs


def test_a_clear_gain_stops_at_once_with_a_p_value_that_allows_for_the_looks():
    result, one_look = played(*[("P", "F")] * 4), benchmark(*[("P P", "F F")] * 4)
    assert (ending(result), result.lift.verdict) == (("verdict", 2), "helps")
    assert 3 * one_look.lift.p_value < result.lift.p_value < 7 * one_look.lift.p_value


def test_what_one_look_would_call_a_verdict_takes_another_round():
    assert benchmark(("P P P P", "F F F F")).lift.verdict == "helps"
    assert ending(played(("P", "F"))) == ("verdict", 5)


def test_arms_that_never_differ_stop_early_and_say_how_small_any_lift_is():
    result = played(*[("PF", "PF")] * 8)
    assert (ending(result), result.rounds.lift_within) == (("too_small", 3), 0.09)
    assert "within ±0.09" in result.rounds.message


def test_noise_runs_to_the_cap():
    assert ending(played(("P F", "F P"), ("P F", "P F"), max_epochs=5)) == ("max_epochs", 5)


def test_rounds_stop_when_nothing_can_be_compared():
    assert ending(played(("E", "P"))) == ("no_result", 2)


def test_missing_runs_are_never_called_a_small_lift():
    assert ending(played(*[("P", "P")] * 7, ("E", "P"))) == ("max_epochs", 8)


def test_rounds_go_on_while_chance_could_decide_a_gate():
    cases = [("PPPP PPPF", "FFFF")] * 4
    assert ending(played(*cases, gates={"min_lift": 0.5})) == ("verdict", 2)
    assert ending(played(*cases, gates={"min_lift": 0.87})) == ("verdict", 8)
    assert ending(played(*cases, gates={"min_pass_rate": 0.87})) == ("verdict", 8)


def test_no_regression_keeps_the_rounds_going_until_it_is_settled_too():
    cases, recorded = [("PF", "FF")] * 4, Recorded(score=1, pass_rates={"key-1": (1,) * 5})
    assert ending(played(*cases, recorded=recorded)) == ("verdict", 2)
    result = played(*cases, recorded=recorded, gates={"no_regression": True})
    assert (ending(result), result.against_recorded.verdict, result.exit_code) == (("verdict", 4), "hurts", 1)


def test_the_allowance_for_looks_is_how_often_a_random_walk_crosses_at_any():
    random = np.random.default_rng(0)
    walks = random.standard_normal((200_000, 8)).cumsum(axis=1) / np.sqrt(np.arange(1, 9))
    crossed = np.mean((np.abs(walks[:, np.array(looks(8)) - 1]) > 2.576).any(axis=1))
    assert allowing_for_looks(0.01, 8) == pytest.approx(crossed, abs=0.002)
    assert allowing_for_looks(0.03, 2) == pytest.approx(0.03)


@pytest.mark.parametrize(("cases", "gain"), [(5, 0.2), (14, 0)])
def test_the_simulation_stops_where_the_product_does(cases, gain):
    scores = suites(6, cases, 8, gain)
    simulated = list(zip(*in_rounds(scores, 20_000), strict=True))
    assert [ending(played(*as_marks(scores[:, trial]))) for trial in range(6)] == simulated


def test_false_verdicts_stay_rare_and_a_gain_is_found_with_few_epochs():
    for cases in (2, 5, 20):
        assert np.mean(in_rounds(suites(1000, cases, 8, 0), 2000)[0] == "verdict") <= 0.05
    reasons, epochs = in_rounds(suites(1000, 5, 8, 0.2), 2000)
    assert np.mean(reasons == "verdict") >= 0.9
    assert epochs.mean() <= 4.5
