"""What an author should do about an iteration. Each finding is a function of the benchmark, listed here."""

from collections.abc import Callable

from skill_eval_inspect.records.benchmark import Benchmark, Finding
from skill_eval_inspect.results.advice import Advice
from skill_eval_inspect.results.findings import assertions, cases, missing, runs
from skill_eval_inspect.results.findings.phrases import Found, Message

FINDINGS: list[Callable[[Benchmark], Found]] = [
    missing.stopped_early,
    missing.cases_not_run,
    missing.errored_runs,
    missing.ungraded_runs,
    missing.verdict_left_open,
    missing.pairs_not_judged,
    missing.cases_for_review,
    runs.refusals,
    runs.not_honoured,
    cases.below_the_record,
    cases.excluded_cases,
    cases.cases_the_skill_hurts,
    runs.skill_never_loaded,
    runs.limits_hit,
    runs.killed_commands,
    runs.unanswered_questions,
    runs.wrote_outside,
    runs.hobbled_agent,
    runs.plugin_faults,
    runs.refused_hosts,
    cases.saturated_suite,
    cases.cases_that_gain_nothing,
    assertions.assertions_failing_in_both_arms,
    assertions.assertions_passing_in_both_arms,
    assertions.flaky_assertions,
    assertions.split_votes,
]


def findings_of(benchmark: Benchmark, advice: Advice | None) -> tuple[Finding, ...]:
    return tuple(
        Finding(kind=find.__name__, message=_worded(message, advice), cases=tuple(message.cases))
        for find in FINDINGS
        for message in find(benchmark)
    )


def _worded(message: Message, advice: Advice | None) -> str:
    if advice and (step := message.suggested) and (command := step.command(advice)):
        return f"{message.text} {step.purpose}, run `{command}`."
    return message.text
