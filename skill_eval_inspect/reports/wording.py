"""The sentences and figures that every report shares."""

from skill_eval_inspect.records.benchmark import Benchmark, Counts, Lift, Stats
from skill_eval_inspect.records.ids import ArmName

ARM_NAMES: dict[ArmName, str] = {"with_skill": "with skill", "without_skill": "without skill", "old_skill": "old skill"}
UNKNOWN = "n/a"


def percent(rate: float | None) -> str:
    return UNKNOWN if rate is None else f"{rate:.0%}"


def points(lift: float | None) -> str:
    return UNKNOWN if lift is None else f"{lift:+z.2f}"


def seconds(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:,.1f} s"


def tokens(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:,.0f}"


def dollars(value: float | None) -> str:
    if value and abs(value) < 0.00005:
        return "<$0.0001"
    return UNKNOWN if value is None else f"${value:,.2f}" if value >= 1 or value == 0 else f"${value:.4f}"


def rate_with_spread(stats: Stats) -> str:
    return UNKNOWN if stats.mean is None else f"{stats.mean:.0%} ± {(stats.stddev or 0) * 100:.0f}"


def counted(counts: Counts) -> str:
    others = {
        "errored": counts.errored,
        "ungraded": counts.ungraded,
        "for review": counts.review,
        "not run": counts.not_run,
    }
    return ", ".join(
        [f"{counts.graded} of {counts.planned} graded", *(f"{n} {what}" for what, n in others.items() if n)]
    )


def headline(benchmark: Benchmark) -> str:
    """The verdict in a sentence."""
    lift, partial = benchmark.lift, "" if benchmark.complete else " Not every run was graded."
    if not any(counts.graded for counts in benchmark.counts.values()):
        return "No run was graded, so there is no result."
    if lift is None:
        why = "no case was graded in both arms" if benchmark.baseline else "there was no baseline"
        return f"With the skill the pass rate is {percent(benchmark.pass_rate)}; {why}, so there is no lift.{partial}"
    subject = "change" if benchmark.baseline == "old_skill" else "skill"
    if lift.verdict == "inconclusive":
        return f"Inconclusive: a lift of {points(lift.mean)} could be chance.{partial}"
    return f"The {subject} {lift.verdict} on this suite: a lift of {points(lift.mean)}.{partial}"


def questions(lift: Lift) -> list[tuple[str, str]]:
    """The two questions that the statistics answer, each with its answer."""
    answer = {"helps": "Yes", "hurts": "No, it hurts", "inconclusive": "Not settled"}[lift.verdict]
    p = "p < 0.001" if lift.p_value < 0.001 else f"p = {lift.p_value:.3f}"
    here = f"{answer} ({p}, over {lift.cases} case{'s' * (lift.cases > 1)} graded in both arms)."
    if lift.verdict == "inconclusive":
        ways = {"epochs": lift.epochs_to_settle, "cases": lift.cases_to_settle}
        more = " or ".join(f"{count} {what}" for what, count in ways.items() if count)
        here += (
            f" If the pattern holds, about {more} would settle it."
            if more
            else " Ten times the runs would not show a lift this small."
        )
    if lift.ci95:
        elsewhere = (
            f"The lift would be roughly {points(lift.ci95[0])} to {points(lift.ci95[1])} (95% interval, approximate)."
        )
    else:
        elsewhere = "No interval: " + (
            "that takes at least 3 cases." if lift.cases < 3 else "every case gave the same lift."
        )
    return [("Does it help on this suite?", here), ("Would it help on cases like these?", elsewhere)]
