"""What an author should know about an iteration, and what to do about it. Each is a function of the benchmark."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from skill_eval_inspect.records.benchmark import Benchmark, Finding, Run
from skill_eval_inspect.records.ids import ArmName, CaseId
from skill_eval_inspect.text.counting import counted, listing

Found = Iterator[tuple[str, Sequence[CaseId]]]
"""Messages, each with the cases that it is about."""

_NAMED = 5
_SATURATED = 0.98


def stopped_early(benchmark: Benchmark) -> Found:
    planned = sum(not case.blocked for case in benchmark.cases) * benchmark.metadata.runs_per_configuration
    if (
        benchmark.metadata.inputs_hash
        and not benchmark.stopped
        and len(benchmark.runs) < planned * len(benchmark.counts)
    ):
        yield "The command ended before all its runs were made; --resume runs the rest.", ()
    if benchmark.stopped:
        lacking = any(counts.errored or counts.not_run for counts in benchmark.counts.values())
        yield benchmark.stopped + " Finished runs are kept; --resume runs the rest." * lacking, ()


def cases_not_run(benchmark: Benchmark) -> Found:
    for case in benchmark.cases:
        if case.blocked:
            yield f"Case {case.label} was not run: {case.blocked}", [case.id]


def errored_runs(benchmark: Benchmark) -> Found:
    for error, runs in _grouped(benchmark.runs, lambda run: [run.error] if run.error else []):
        if error != benchmark.stopped:
            yield _about(runs, f"ended in an error, which is left out of the rates: {error}")


def ungraded_runs(benchmark: Benchmark) -> Found:
    undecided = _grouped(benchmark.runs, lambda run: {e.evidence for e in run.expectations if e.passed is None})
    for reason, runs in undecided:
        yield _about(runs, f"could not be graded, and `skill-eval grade` tries again. {reason}")


def cases_for_review(benchmark: Benchmark) -> Found:
    if runs := [run for run in benchmark.runs if run.status == "ungraded" and not run.result.total]:
        yield _about(runs, "had nothing to grade. Read the outputs, then write assertions.")


def below_the_record(benchmark: Benchmark) -> Found:
    score, rate = benchmark.baseline_score, benchmark.pass_rate
    if benchmark.below_its_score:
        lift = benchmark.against_recorded
        test = f" Against the recorded runs the verdict is {lift.verdict} (p = {lift.p_value:.3g})." if lift else ""
        yield f"The pass rate, {rate:.0%}, is below the suite's baseline_score of {score:.0%}.{test}", ()


def unfair_cases(benchmark: Benchmark) -> Found:
    if cases := [case.id for case in benchmark.cases if case.unfair]:
        yield (
            f"The lift is unfair in {_cases(cases)}: the prompt names the skill, which the baseline does not have. "
            "Add a baseline_prompt.",
            cases,
        )


def cases_not_set_up(benchmark: Benchmark) -> Found:
    if cases := [case.id for case in benchmark.cases if case.not_set_up]:
        yield f"Not set up: the `setup` of {_cases(cases)} is prose, which is never run. Rewrite it as commands.", cases


def cases_the_skill_hurts(benchmark: Benchmark) -> Found:
    if worse := [case for case in benchmark.cases if case.lift is not None and case.lift < 0]:
        named = listing(f"{case.label} ({case.lift:+.2f})" for case in sorted(worse, key=lambda case: case.lift or 0))
        yield f"The skill hurts in case {named}. Read those transcripts before changing it.", [c.id for c in worse]


def skill_never_loaded(benchmark: Benchmark) -> Found:
    if runs := [r for r in benchmark.runs if r.configuration != "without_skill" and r.skill_loaded is False]:
        yield _about(runs, "never loaded the skill, so say nothing of its text. `skill-eval tune` can help.")


def limits_hit(benchmark: Benchmark) -> Found:
    for limit, runs in _grouped(benchmark.runs, lambda run: [run.limit] if run.limit else []):
        setting = {"disk": "sandbox.disk", "context": None, "output": None}.get(limit, f"limits.{limit}")
        fix = f" Raise {setting} if the work needs more." if setting else ""
        yield _about(runs, f"hit the {limit} limit and got graded on what was left.{fix}")


def unanswered_questions(benchmark: Benchmark) -> Found:
    if runs := [run for run in benchmark.runs if run.ended_on_question]:
        yield _about(runs, "ended on an unanswered question. Answer it in the prompt, or add `turns` or `user`.")


def hobbled_agent(benchmark: Benchmark) -> Found:
    fixes = {
        "command": "a missing command ({}). Add its package to sandbox.packages.apt, or mock it.",
        "pip": "a missing Python module ({}). Add its package to sandbox.packages.pip.",
        "npm": "a missing Node module ({}). Add it to sandbox.packages.npm.",
        "network": "the closed network. Mock the command, or pass --allow-network if you trust the skill.",
    }
    for kind, runs in _grouped(benchmark.runs, lambda run: {obstacle.kind for obstacle in run.obstacles}):
        names = Counter(obstacle.name for run in runs for obstacle in run.obstacles if obstacle.kind == kind)
        yield _about(runs, "ran into " + fixes[kind].format(listing(name for name, _ in names.most_common())))


def saturated_suite(benchmark: Benchmark) -> Found:
    whole = not any(counts.not_run for counts in benchmark.counts.values())
    if whole and (benchmark.pass_rate or 0) >= _SATURATED:
        yield (
            f"The suite is saturated: with the skill it scores {benchmark.pass_rate:.0%}, so it cannot show a "
            "further gain. Add harder cases.",
            (),
        )


def cases_that_gain_nothing(benchmark: Benchmark) -> Found:
    if level := [case for case in benchmark.cases if case.lift == 0]:
        ids = [case.id for case in level]
        yield f"The skill gains nothing in {_cases(ids)}: both arms score the same.", ids


def assertions_passing_in_both_arms(benchmark: Benchmark) -> Found:
    if found := [key for key, arms in _outcomes(benchmark).items() if list(arms.values()) == [{True}, {True}]]:
        yield _about_assertions(found, "Always passing in both arms, so no measure of the skill")


def assertions_failing_in_both_arms(benchmark: Benchmark) -> Found:
    if found := [key for key, arms in _outcomes(benchmark).items() if list(arms.values()) == [{False}, {False}]]:
        yield _about_assertions(found, "Always failing in both arms, so wrong or beyond the skill")


def flaky_assertions(benchmark: Benchmark) -> Found:
    if found := [key for key, arms in _outcomes(benchmark).items() if len(arms.get("with_skill", ())) > 1]:
        yield _about_assertions(found, "Flaky with the skill, passing in some epochs and failing in others")


def split_votes(benchmark: Benchmark) -> Found:
    if found := {(run.eval_id, e.text): None for run in benchmark.runs for e in run.expectations if e.votes}:
        yield _about_assertions(list(found), "The grader's votes disagreed, so the wording may be ambiguous")


def reused_baseline(benchmark: Benchmark) -> Found:
    if runs := [run for run in benchmark.runs if run.reused]:
        yield _about(runs, "of the baseline came from an earlier iteration and were reused. --fresh runs them anew.")


def what_the_skill_adds(benchmark: Benchmark) -> Found:
    if (added := benchmark.overhead) is None:
        return
    shown = (
        (added.seconds, "{:+z.1f} s"),
        (added.tokens, "{:+z,.0f} tokens"),
        (added.cold_cost_usd or None, "{:+z.4f} USD with a cold prompt cache"),
        (added.warm_cost_usd or None, "{:+z.4f} USD with a warm one"),
    )
    if parts := [form.format(value) for value, form in shown if value is not None]:
        yield f"Per run, against the baseline: {', '.join(parts)}.", ()


FINDINGS: list[Callable[[Benchmark], Found]] = [
    stopped_early,
    cases_not_run,
    errored_runs,
    ungraded_runs,
    cases_for_review,
    below_the_record,
    unfair_cases,
    cases_not_set_up,
    cases_the_skill_hurts,
    skill_never_loaded,
    limits_hit,
    unanswered_questions,
    hobbled_agent,
    saturated_suite,
    cases_that_gain_nothing,
    assertions_failing_in_both_arms,
    assertions_passing_in_both_arms,
    flaky_assertions,
    split_votes,
    reused_baseline,
    what_the_skill_adds,
]


def findings_of(benchmark: Benchmark) -> tuple[Finding, ...]:
    return tuple(
        Finding(kind=find.__name__, message=message, cases=tuple(cases))
        for find in FINDINGS
        for message, cases in find(benchmark)
    )


def _outcomes(benchmark: Benchmark) -> dict[tuple[CaseId, str], dict[ArmName, set[bool | None]]]:
    outcomes: dict[tuple[CaseId, str], dict[ArmName, set[bool | None]]] = defaultdict(lambda: defaultdict(set))
    for run in benchmark.runs:
        for expectation in run.expectations:
            if run.status == "graded" and expectation.counted:
                outcomes[run.eval_id, expectation.text][run.configuration].add(expectation.passed)
    return outcomes


def _grouped(runs: Iterable[Run], keys: Callable[[Run], Iterable[str]]) -> list[tuple[str, list[Run]]]:
    """The commonest few."""
    groups: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        for key in sorted(keys(run)):
            groups[key].append(run)
    return sorted(groups.items(), key=lambda group: -len(group[1]))[:_NAMED]


def _about(runs: Sequence[Run], predicate: str) -> tuple[str, list[CaseId]]:
    cases = list(dict.fromkeys(run.eval_id for run in runs))
    return f"{counted(len(runs), 'run')} ({_cases(cases)}) {predicate}", cases


def _about_assertions(found: Sequence[tuple[CaseId, str]], heading: str) -> tuple[str, list[CaseId]]:
    named = listing((f'"{text if len(text) < 80 else text[:77] + "..."}" (case {case})' for case, text in found), 3)
    return f"{heading}: {named}.", list(dict.fromkeys(case for case, _ in found))


def _cases(ids: Sequence[CaseId]) -> str:
    return f"case{'s' * (len(ids) > 1)} {listing(map(str, ids))}"
