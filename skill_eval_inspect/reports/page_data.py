"""The cases, runs and verdicts that the scripts of an iteration's page read."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from skill_eval_inspect.frozen import fingerprint
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.records.ids import RunId
from skill_eval_inspect.records.verdicts import Verdict
from skill_eval_inspect.reports import wording
from skill_eval_inspect.reports.embedding.outputs import Outputs
from skill_eval_inspect.reports.grid import Slot
from skill_eval_inspect.results.feedback import names_of
from skill_eval_inspect.results.naming import arm_name
from skill_eval_inspect.text.shortening import clip

_EVIDENCE_ON_PAGE = 3_000_000
_MESSAGE = 4000
_PROMPT = 10_000


def case_data(
    benchmark: Benchmark, slots: Mapping[str, Sequence[Slot]], outputs: Mapping[RunId, Outputs]
) -> list[dict[str, object]]:
    verdicts = sum(len(run.expectations) for run in benchmark.runs)
    evidence = max(min(_MESSAGE, _EVIDENCE_ON_PAGE // max(verdicts, 1)), 200)
    cases = []
    for case in benchmark.cases:
        planned = slots[case.slug]
        weakest = [min(of_arm, key=_strength).id for _, of_arm in groupby(planned, lambda slot: slot.arm)]
        runs = [
            _run(slot, outputs.get(slot.id), benchmark, evidence) | {"weakest": slot.id in weakest} for slot in planned
        ]
        notice = case.excluded and f"Excluded from the lift. {case.excluded}"
        cases.append(dict[str, object](prompt=clip(case.prompt, _PROMPT), notice=notice, runs=runs))
    return cases


def _strength(slot: Slot) -> tuple[int, float]:
    """Orders runs by how much they need a look: failed, unfinished, passed, and last those that were not made."""
    if slot.run is None:
        return 3, 0
    result = slot.run.result
    if slot.failed:
        return 0, 1 - result.failed / result.total if result.pass_rate is None else result.pass_rate
    return 1 if slot.unfinished else 2, 0


def _run(slot: Slot, outputs: Outputs | None, benchmark: Benchmark, evidence: int) -> dict[str, object]:
    planned = {"id": str(slot.id), "names": names_of(slot.id), "arm": slot.arm, "epoch": slot.epoch}
    if (run := slot.run) is None:
        return planned | {"score": slot.score, "problem": slot.why_not_run(benchmark), "verdicts": []}
    unreadable = None if outputs else "The run's snapshot cannot be read."
    return planned | {
        "score": slot.score,
        "problem": clip(run.error, _MESSAGE) if run.error else unreadable,
        "facts": wording.run_facts(run),
        "notes": wording.run_warnings(run),
        "verdicts": [_verdict(verdict, evidence) for verdict in run.expectations],
        "outputs": outputs,
    }


def _verdict(verdict: Verdict, evidence: int) -> dict[str, object]:
    return verdict.model_dump(include={"text", "passed", "counted", "step", "file"}, exclude_defaults=True) | {
        "text": verdict.text,
        "evidence": clip(verdict.evidence, evidence),
        "by": f"{verdict.by}, {verdict.votes} votes" if verdict.votes else verdict.by,
    }


def blind_pairs(benchmark: Benchmark, outputs: Mapping[RunId, Outputs], seed: str) -> list[dict[str, object]]:
    """The pairs of results that `--prefer` put to the grader, each in an order that says nothing of its arms."""
    metadata, pairs = benchmark.metadata, []
    positions = {case.id: position for position, case in enumerate(benchmark.cases)}
    for choice in benchmark.preference.choices if benchmark.preference else ():
        slug = benchmark.cases[positions[choice.case_id]].slug
        runs = [RunId(slug, arm, choice.epoch) for arm in metadata.arms]
        if all(run in outputs for run in runs):
            pair: dict[str, object] = {
                "id": f"{slug}/run-{choice.epoch}",
                "case": positions[choice.case_id],
                "epoch": choice.epoch,
                "order": [run.arm for run in sorted(runs, key=lambda run: fingerprint(seed, run))],
                "winner": None if choice.error else choice.winner or "tie",
                "picks": [
                    f"Shown {arm_name(metadata, pick.first)} first: {clip(pick.reason, _MESSAGE)}"
                    for pick in choice.picks
                ],
            }
            pairs.append(pair)
    return pairs
