"""The sentences and number formats that every report shares."""

from collections.abc import Callable

from skill_eval_inspect.records.benchmark import Benchmark, Lift, Run, Stats
from skill_eval_inspect.records.ids import OLD_SKILL, WITHOUT_SKILL
from skill_eval_inspect.results.naming import in_arm, p_value
from skill_eval_inspect.text.counting import counted, listing
from skill_eval_inspect.text.quoting import quoted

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


def signed(form: Callable[[float], str], value: float | None) -> str:
    """A difference, such as "+2.0 s"."""
    return UNKNOWN if value is None else ("-" if value < 0 else "+") + form(abs(value))


def interval(bounds: tuple[float, float]) -> str:
    """An interval of rates, in percentage points."""
    return f"{bounds[0] * 100:.0f} to {bounds[1] * 100:.0f}"


def rate_with_spread(stats: Stats, runs: int) -> str:
    if stats.mean is None:
        return UNKNOWN
    return f"{stats.mean:.0%} (1 run)" if runs == 1 else f"{stats.mean:.0%} ± {(stats.stddev or 0) * 100:.0f}"


def capitalized(text: str) -> str:
    """Unlike `str.capitalize`, leaves the rest alone: it may be a git ref."""
    return text[:1].upper() + text[1:]


def headline(benchmark: Benchmark) -> str:
    """The verdict in a sentence."""
    lift, partial = benchmark.lift, ""
    if not benchmark.complete:
        all_graded = all(counts.graded + counts.review == counts.planned for counts in benchmark.counts.values())
        partial = " The command did not finish its work." if all_graded else " Not every run was graded."
    if not any(counts.graded for counts in benchmark.counts.values()):
        chosen = benchmark.preference and benchmark.preference.choices
        return f"No run was graded, so {'the blind preference is the only' if chosen else 'there is no'} result."
    if lift is None:
        return f"{_no_lift(benchmark)}{partial}"
    if lift.verdict == "inconclusive" and lift.missing:
        return (
            f"Inconclusive: the lift is {points(lift.mean)} so far, with {counted(lift.missing.runs, 'run')} missing."
        )
    if lift.verdict == "inconclusive":
        return f"Inconclusive: a lift of {points(lift.mean)} could be chance.{partial}"
    subject = "change" if benchmark.metadata.baseline == OLD_SKILL else "skill"
    return f"The {subject} {lift.verdict} on this suite: a lift of {points(lift.mean)}.{partial}"


def _no_lift(benchmark: Benchmark) -> str:
    if not benchmark.metadata.baseline:
        why = "there was no baseline"
    elif all(case.excluded for case in benchmark.cases):
        why = "every case is excluded"
    else:
        why = "no case that counts was graded in both arms"
    rate = "" if benchmark.pass_rate is None else f"With the skill the pass rate is {percent(benchmark.pass_rate)}. "
    return f"{rate}There is no lift, because {why}."


def caveats(benchmark: Benchmark) -> list[str]:
    """What must be read together with the verdict: cases that it leaves out, and runs that the model refused."""
    found, metadata = [], benchmark.metadata
    if excluded := [case.label for case in benchmark.cases if case.excluded and metadata.baseline]:
        share = f"{len(excluded)} of {counted(len(benchmark.cases), 'case')}"
        found.append(f"Excluded from the lift: {share} ({listing(excluded)}).")
    if blocked := [case.label for case in benchmark.cases if case.blocked]:
        found.append(f"{counted(len(blocked), 'case')} could not be run ({listing(blocked)}).")
    labels = {case.id: case.label for case in benchmark.cases}
    for arm, counts in benchmark.counts.items():
        if refused := [labels[run.eval_id] for run in benchmark.runs if run.refused and run.configuration == arm]:
            share = f"{len(refused)} of {counted(counts.planned, 'run')} {in_arm(metadata, arm)}"
            found.append(f"The model refused {share}, in case {listing(dict.fromkeys(refused))}.")
    return found


def questions(benchmark: Benchmark) -> list[tuple[str, str]]:
    """The two questions that the statistics answer, each with its answer. There are none without a lift."""
    if (lift := benchmark.lift) is None:
        return []
    answer = {"helps": "Yes", "hurts": "No, it hurts", "inconclusive": "Not settled"}[lift.verdict]
    here = f"{answer} ({p_value(lift.p_value)}, over {counted(lift.cases, 'case')} graded in both arms)."
    if missing := lift.missing:
        bounds = f"{points(missing.lowest)} to {points(missing.highest)}"
        here += f" With {counted(missing.runs, 'run')} missing, the lift could be {bounds}."
    elif lift.verdict == "inconclusive" and not benchmark.rounds:
        here += f" {_how_to_settle(lift)}"
    if lift.ci95:
        elsewhere = f"The lift would be about {points(lift.ci95[0])} to {points(lift.ci95[1])} (95% interval)."
    elif lift.cases < 3:
        elsewhere = "Not known: an interval needs at least 3 cases."
    else:
        elsewhere = "Every case gave the same lift, so there is no interval."
    return [("Does it help on this suite?", here), ("Would it help on cases like these?", elsewhere)]


def _how_to_settle(lift: Lift) -> str:
    if not (lift.epochs_to_settle or lift.cases_to_settle):
        return "Ten times the runs would not show a lift this small. `--epochs auto` says how small it is."
    epochs = f" (about {lift.epochs_to_settle} epochs should do)" if lift.epochs_to_settle else ""
    ways = [f"rerun with `--epochs auto`{epochs}"]
    if lift.cases_to_settle:
        ways.append(f"grow the suite to {lift.cases_to_settle} cases")
    return f"To reach a verdict, {', or '.join(ways)}."


def run_facts(run: Run) -> list[str]:
    """What one run took, leaving out what is not known."""
    result = run.result
    failed = f" ({result.errors} failed)" if result.errors else ""
    facts = {
        seconds(result.time_seconds): result.time_seconds is not None,
        f"{tokens(result.tokens)} tokens": result.tokens is not None,
        dollars(result.cost_usd): result.cost_usd is not None,
        counted(result.tool_calls, "tool call") + failed: result.tool_calls > 0,
        "reused from an earlier iteration": run.reused,
    }
    return [fact for fact, holds in facts.items() if holds]


def run_warnings(run: Run) -> list[str]:
    """What happened in one run that may explain its score."""
    killed = listing(quoted(command, 80) for command in run.killed_commands)
    warnings = {
        "The model refused the task.": run.refused,
        f"The run hit its {run.limit} limit.": run.limit,
        "The agent never loaded the skill.": run.skill_loaded is False and run.configuration != WITHOUT_SKILL,
        "The agent stopped to ask a question.": run.ended_on_question,
        f"Killed at the time limit for a command: {killed}.": killed,
        f"Written outside the workspace, and so not graded: {listing(run.wrote_outside)}.": run.wrote_outside,
    }
    return [*(warning for warning, holds in warnings.items() if holds), *run.notes]
