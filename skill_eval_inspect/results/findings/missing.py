"""Findings about runs that have no score."""

from skill_eval_inspect.records.benchmark import Benchmark, Run
from skill_eval_inspect.results.findings.phrases import Found, Message, SuggestedCommand, about, grouped
from skill_eval_inspect.text.counting import counted

_RESUME = "To continue, repeat the command with --resume."


def stopped_early(benchmark: Benchmark) -> Found:
    blocked = sum(bool(case.blocked) for case in benchmark.cases) * benchmark.metadata.runs_per_configuration
    not_run = sum(max(counts.not_run - blocked, 0) for counts in benchmark.counts.values())
    errored = any(counts.errored for counts in benchmark.counts.values())
    more_rounds = benchmark.rounds is not None and benchmark.rounds.reason == "unfinished"
    if not_run:
        why = benchmark.stopped or "The command ended early."
        yield Message(
            f"{why} {counted(not_run, 'run was', 'runs were')} not run, and finished runs are kept. {_RESUME}"
        )
    elif benchmark.stopped:
        yield Message(f"{benchmark.stopped} {_RESUME}" if errored or more_rounds else benchmark.stopped)
    elif more_rounds:
        yield Message(f"The result needs more epochs. {_RESUME}")


def cases_not_run(benchmark: Benchmark) -> Found:
    for case in benchmark.cases:
        if case.blocked:
            yield Message(f"Case {case.label} was not run: {case.blocked}", [case.id])


def errored_runs(benchmark: Benchmark) -> Found:
    for error, runs in grouped(benchmark.runs, lambda run: [run.error]):
        if error != benchmark.stopped:
            yield about(runs, f"ended in an error, which is left out of the rates: {error}")


def ungraded_runs(benchmark: Benchmark) -> Found:
    def reasons(run: Run) -> list[str]:
        return [verdict.evidence or "No reason was given." for verdict in run.expectations if verdict.passed is None]

    for reason, runs in grouped(benchmark.runs, reasons):
        again = SuggestedCommand("To try again", lambda advice: advice.on_skill("grade"))
        yield about(runs, f"could not be graded. {reason}", again)


def verdict_left_open(benchmark: Benchmark) -> Found:
    if (lift := benchmark.lift) and (missing := lift.missing) and lift.verdict == "inconclusive":
        yield Message(
            f"With {counted(missing.runs, 'run')} missing, the lift could be anywhere from {missing.lowest:+z.2f} to "
            f"{missing.highest:+z.2f}. Finish the iteration before you draw a conclusion.",
            [case.id for case in benchmark.cases if not case.excluded and any(a.missing for a in case.arms.values())],
        )


def pairs_not_judged(benchmark: Benchmark) -> Found:
    if (preference := benchmark.preference) and preference.missing:
        failed = [choice for choice in preference.choices if choice.error]
        why = failed[0].error if failed else "A pair is judged once both of its runs have finished."
        yield Message(
            f"The grader made no choice for {counted(preference.missing, 'pair')} of runs. {why}",
            list(dict.fromkeys(choice.case_id for choice in failed)),
            SuggestedCommand("To try again", lambda advice: advice.on_skill("grade", "--prefer")),
        )


def cases_for_review(benchmark: Benchmark) -> Found:
    runs = [run for run in benchmark.runs if run.status == "ungraded" and not run.result.total]
    if runs and not benchmark.preference:
        yield about(runs, "had nothing to grade. Read the outputs, then write assertions.")
