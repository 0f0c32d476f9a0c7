"""Findings about the scores of cases and of the suite. Each holds whatever the missing runs scored."""

from collections import defaultdict

from skill_eval_inspect.records.benchmark import Benchmark, CaseResult
from skill_eval_inspect.records.ids import OLD_SKILL, CaseId
from skill_eval_inspect.results import naming
from skill_eval_inspect.results.findings.phrases import Found, Message, SuggestedCommand, case_list
from skill_eval_inspect.results.lift import ArmScores, extremes
from skill_eval_inspect.results.statistics import rounded
from skill_eval_inspect.text.counting import listing

_SATURATED = 0.98


def below_the_record(benchmark: Benchmark) -> Found:
    if benchmark.below_its_score:
        rate, score, lift = benchmark.pass_rate, benchmark.baseline_score, benchmark.against_recorded
        message = f"The pass rate, {rate:.0%}, is below the suite's baseline_score of {score:.0%}."
        if lift:
            cause = "That is a regression" if lift.verdict == "hurts" else "That could be chance"
            message += f" {cause} ({naming.p_value(lift.p_value)}, against the recorded runs)."
        yield Message(message)


def excluded_cases(benchmark: Benchmark) -> Found:
    by_reason: dict[str, list[CaseId]] = defaultdict(list)
    for case in benchmark.cases:
        if case.excluded and not case.blocked:
            by_reason[case.excluded].append(case.id)
    audit = SuggestedCommand("To have the edit drafted", lambda advice: advice.starting("audit"))
    for reason, ids in by_reason.items():
        yield Message(f"The lift leaves out {case_list(ids)}. {reason}", ids, audit)


def cases_the_skill_hurts(benchmark: Benchmark) -> Found:
    metadata = benchmark.metadata
    worse = [case for case in benchmark.cases if case.lift is not None and _highest_lift(case, benchmark) < 0]
    if worse and metadata.baseline:
        named = listing(f"{case.label} ({case.lift:+.2f})" for case in sorted(worse, key=lambda case: case.lift or 0))
        yield Message(
            f"The score is lower {naming.in_arm(metadata, metadata.treated)} than "
            f"{naming.in_arm(metadata, metadata.baseline)} in {'case' if len(worse) == 1 else 'cases'} {named}. "
            "Read those runs before you change the skill.",
            [case.id for case in worse],
        )


def saturated_suite(benchmark: Benchmark) -> Found:
    metadata, rates = benchmark.metadata, benchmark.pass_rate_range
    whole = metadata.whole_suite and not any(case.blocked for case in benchmark.cases)
    if whole and rates and rates[0] >= _SATURATED and not benchmark.has_outdated_verdicts:
        yield Message(
            f"The suite is saturated: it scores {benchmark.pass_rate:.0%} {naming.in_arm(metadata, metadata.treated)}, "
            "so it cannot show a further gain. Add harder cases.",
        )


def cases_that_gain_nothing(benchmark: Benchmark) -> Found:
    """Against an old version most cases should score the same, so there is then nothing to do."""
    level = [case.id for case in benchmark.cases if case.lift == 0 and not any(a.missing for a in case.arms.values())]
    if level and benchmark.baseline != OLD_SKILL:
        yield Message(
            f"The score is the same {naming.in_both_arms(benchmark.metadata)} in {case_list(level)}. "
            "Assert what only the skill should bring about, or make the task harder.",
            level,
        )


def _highest_lift(case: CaseResult, benchmark: Benchmark) -> float:
    if not any(arm.missing for arm in case.arms.values()):
        return case.lift or 0
    treated, baseline = (ArmScores.of(case.arms[arm]) for arm in benchmark.metadata.arms)
    _, [best] = extremes([(treated, baseline)])
    return rounded(best.difference)
