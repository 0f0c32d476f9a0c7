"""Findings about single assertions."""

from collections import defaultdict
from collections.abc import Sequence

from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.records.ids import OLD_SKILL, ArmName, CaseId
from skill_eval_inspect.results.findings.phrases import Found, Message
from skill_eval_inspect.results.naming import in_arm, in_both_arms
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.quoting import quoted

_Assertion = tuple[CaseId, str]


def assertions_failing_in_both_arms(benchmark: Benchmark) -> Found:
    if found := _unanimous(benchmark, passed=False):
        heading = f"Failed in {_all(found)}, {in_both_arms(benchmark.metadata)}"
        yield _about(list(found), heading, "Check the assertion and its evidence.")


def assertions_passing_in_both_arms(benchmark: Benchmark) -> Found:
    """Against an old version these are what guards against a regression, so there is then nothing to do."""
    if benchmark.baseline != OLD_SKILL and (found := _unanimous(benchmark, passed=True)):
        heading = f"Passed in {_all(found)}, {in_both_arms(benchmark.metadata)}"
        yield _about(list(found), heading, "To measure the skill, make the assertion stricter.")


def flaky_assertions(benchmark: Benchmark) -> Found:
    treated = benchmark.metadata.treated
    flaky = {key: arms[treated] for key, arms in _outcomes(benchmark).items() if len(set(arms[treated])) > 1}
    if flaky:
        details = [f", passed {passes.count(True)} of {len(passes)}" for passes in flaky.values()]
        heading = f"Passed in only some runs {in_arm(benchmark.metadata, treated)}"
        yield _about(list(flaky), heading, "Compare a passing run with a failing one.", details)


def split_votes(benchmark: Benchmark) -> Found:
    if found := {(run.eval_id, e.text): None for run in benchmark.runs for e in run.expectations if e.votes}:
        yield _about(list(found), "The grader's votes disagreed", "Word the assertion so that it has one meaning.")


def _outcomes(benchmark: Benchmark) -> dict[_Assertion, dict[ArmName, list[bool | None]]]:
    outcomes: dict[_Assertion, dict[ArmName, list[bool | None]]] = defaultdict(lambda: defaultdict(list))
    for run in benchmark.runs:
        for expectation in run.expectations:
            if run.status == "graded" and expectation.counted:
                outcomes[run.eval_id, expectation.text][run.configuration].append(expectation.passed)
    return outcomes


def _unanimous(benchmark: Benchmark, *, passed: bool) -> dict[_Assertion, int]:
    """Those with that verdict in every run of both arms, in cases with none missing, and how many runs that is."""
    whole = {c.id for c in benchmark.cases if c.lift is not None and not any(a.missing for a in c.arms.values())}
    found = {}
    for (case, text), arms in _outcomes(benchmark).items():
        verdicts = [verdict for of_arm in arms.values() for verdict in of_arm]
        if case in whole and len(arms) == 2 and set(verdicts) == {passed}:
            found[case, text] = len(verdicts)
    return found


def _all(found: dict[_Assertion, int]) -> str:
    runs, *other_counts = set(found.values())
    return "every run" if other_counts else "both runs" if runs == 2 else f"all {runs} runs"


def _about(found: Sequence[_Assertion], heading: str, advice: str, details: Sequence[str] = ()) -> Message:
    named = (
        f"{quoted(text, 80)} (case {case}{detail})"
        for (case, text), detail in zip(found, details or [""] * len(found), strict=True)
    )
    return Message(f"{heading}: {listing(named, 3)}. {advice}", list(dict.fromkeys(case for case, _ in found)))
