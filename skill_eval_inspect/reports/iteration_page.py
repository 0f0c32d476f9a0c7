"""An iteration's `report.html`."""

from collections.abc import Sequence
from typing import NamedTuple

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import fingerprint
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.records.manifest import Manifest
from skill_eval_inspect.reports import wording
from skill_eval_inspect.reports.figures import worst_first
from skill_eval_inspect.reports.grid import Slot, grid
from skill_eval_inspect.reports.outputs import Outputs, embed
from skill_eval_inspect.reports.page import render
from skill_eval_inspect.reports.text import clipped, printable
from skill_eval_inspect.reports.wall import rows_of
from skill_eval_inspect.results import history
from skill_eval_inspect.results.feedback import Feedback, Review, read_feedback
from skill_eval_inspect.results.history import Summary
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.results.workspace import ResultsFolder

_ASSETS = ("page.css", "iteration.css", "dom.js", "feedback.js", "files.js", "outputs.js", "wall.js", "theme.js")
_EVIDENCE_ON_PAGE = 3_000_000
_MESSAGE = 4000
_PROMPT = 10_000


class _Earlier(NamedTuple):
    """The previous iteration's feedback."""

    number: int
    reviews: Sequence[Review]


def iteration_page(
    benchmark: Benchmark,
    iteration: Iteration,
    manifest: Manifest,
    workspace: ResultsFolder | None,
    summary: Summary | None,
) -> str:
    slots, ranked = grid(benchmark), worst_first(benchmark)
    outputs, contents = embed(iteration, manifest, [s for case in ranked for s in slots[case.slug] if s.run])
    notices: list[str] = []
    feedback = _feedback(iteration, notices)
    earlier = None
    if workspace and summary and (numbers := history.earlier_numbers(workspace, summary.iteration)):
        previous = Iteration(history.visible_folder(workspace, numbers[-1]))
        earlier = _Earlier(numbers[-1], [r for r in _feedback(previous, notices).reviews if r.feedback or r.verdicts])
    verdicts = sum(len(run.expectations) for run in benchmark.runs)
    evidence = max(min(_MESSAGE, _EVIDENCE_ON_PAGE // max(verdicts, 1)), 200)
    positions = {case.id: position for position, case in enumerate(benchmark.cases)}
    data = {
        "weakest": positions[ranked[0].id] if ranked else None,
        "key": fingerprint(benchmark.metadata.timestamp, feedback),
        "arms": {arm: wording.ARM_NAMES[arm] for arm in benchmark.metadata.arms},
        "cases": [
            {
                "label": printable(case.label),
                "prompt": _start_of(case.prompt, _PROMPT, f"{case.slug}/eval_metadata.json"),
                "runs": [_run(slot, outputs.get(slot.id), benchmark, evidence) for slot in slots[case.slug]],
            }
            for case in benchmark.cases
        ],
        "contents": contents,
        "reviews": feedback.model_dump()["reviews"],
        "earlier": earlier and {"number": earlier.number, "reviews": [r.model_dump() for r in earlier.reviews]},
    }
    return render(
        "iteration.html",
        _ASSETS,
        benchmark=benchmark,
        number=summary.iteration if summary else benchmark.metadata.iteration,
        ranked=ranked,
        positions=positions,
        wall=[(case, slots[case.slug], rows_of(slots[case.slug])) for case in benchmark.cases],
        trend=history.trend(workspace, summary) if workspace and summary else [],
        earlier=earlier,
        notices=notices,
        data=data,
    )


def _feedback(iteration: Iteration, notices: list[str]) -> Feedback:
    try:
        return read_feedback(iteration)
    except InputError:
        notices.append(f"The feedback.json of {iteration.folder.name} cannot be read, so it is not shown here.")
        return Feedback()


def _start_of(text: str, most: int, whole: str) -> str:
    return printable(text if len(text) <= most else f"{clipped(text, most)} (The rest is in {whole}.)")


def _run(slot: Slot, outputs: Outputs | None, benchmark: Benchmark, evidence: int) -> dict[str, object]:
    planned = {"id": slot.id, "arm": slot.arm, "epoch": slot.epoch}
    if (run := slot.run) is None:
        why = slot.case.blocked or benchmark.stopped or ""
        return planned | {"score": "not run", "problem": printable(f"Not run. {why}"), "verdicts": []}
    result = run.result
    facts = {
        wording.seconds(result.time_seconds): result.time_seconds is not None,
        f"{wording.tokens(result.tokens)} tokens": result.tokens is not None,
        wording.dollars(result.cost_usd): result.cost_usd is not None,
        f"{result.tool_calls} tool call{'s' * (result.tool_calls > 1)}": result.tool_calls > 0,
        f"hit the {run.limit} limit": run.limit is not None,
        "never loaded the skill": run.skill_loaded is False and slot.arm != "without_skill",
        "ended on a question": run.ended_on_question,
        "reused": run.reused,
    }
    return planned | {
        "score": wording.percent(result.pass_rate) if run.status == "graded" else run.status,
        "problem": run.error and _start_of(run.error, _MESSAGE, f"{slot.id}/run.json"),
        "facts": [fact for fact, holds in facts.items() if holds],
        "notes": list(map(printable, run.notes)),
        "log": run.log,
        "verdicts": [
            {
                "text": e.text,
                **({} if e.text.isprintable() else {"label": printable(e.text)}),
                "passed": e.passed,
                "evidence": _start_of(e.evidence, evidence, f"{slot.id}/grading.json"),
                "by": f"{e.by}, {e.votes} votes" if e.votes else e.by,
            }
            for e in run.expectations
        ],
        "outputs": outputs,
    }
