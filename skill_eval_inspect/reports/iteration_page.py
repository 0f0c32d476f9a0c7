"""An iteration's `report.html`."""

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import fingerprint
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.records.ids import RunId
from skill_eval_inspect.reports.embedding.outputs import embed
from skill_eval_inspect.reports.figures import arm_headings, worst_first
from skill_eval_inspect.reports.grid import grid
from skill_eval_inspect.reports.links import link_to
from skill_eval_inspect.reports.page import render
from skill_eval_inspect.reports.page_data import blind_pairs, case_data
from skill_eval_inspect.reports.wall import rows_of
from skill_eval_inspect.results import history
from skill_eval_inspect.results.advice import Advice
from skill_eval_inspect.results.feedback import Feedback, Review, read_feedback
from skill_eval_inspect.results.history import Summary
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.results.workspace import ResultsFolder

_ASSETS = (
    *("page.css", "plots.css", "iteration.css", "runs.css"),
    *("dom.js", "draft.js", "feedback.js", "preview.js", "files.js", "steps.js", "runs.js", "wall.js"),
    *("blind.js", "saving.js", "theme.js"),
)


def iteration_page(
    benchmark: Benchmark, iteration: Iteration, workspace: ResultsFolder | None, summary: Summary | None
) -> str:
    """With a workspace and the iteration's summary, it also shows the trend and the feedback on earlier iterations."""
    metadata, (manifest, records) = benchmark.metadata, iteration.read()
    slots, ranked = grid(benchmark), worst_first(benchmark)
    slugs = {case.id: case.slug for case in benchmark.cases}
    gradings = {RunId(slugs[record.case_id], record.arm, record.epoch): record.grading for record in records}
    made = [slot for case in ranked for slot in slots[case.slug] if slot.run]
    outputs, contents = embed(iteration, made, gradings, manifest.answer_name)
    notices: list[str] = []
    folder, earlier, trend = iteration.folder, {}, []
    if workspace and summary:
        folder = history.visible_folder(workspace, summary.iteration)
        earlier = _earlier_feedback(workspace, summary.iteration, notices)
        trend = [
            (*point, link_to(workspace, point.summary.iteration, folder))
            for point in history.trend_points(workspace, summary)
        ]
    advice = Advice.for_iteration(folder, metadata.skill_path)
    key = fingerprint(metadata.skill_name, advice.number, metadata.timestamp or str(advice.workspace))
    data = {
        "key": key,
        "arms": dict(zip(metadata.arms, arm_headings(benchmark), strict=True)),
        "cases": case_data(benchmark, slots, outputs),
        "contents": contents,
        "pairs": blind_pairs(benchmark, outputs, key),
        "feedback": _feedback(iteration, notices).model_dump(),
        "earlier": [{"iteration": n} | review.model_dump() for n, reviews in earlier.items() for review in reviews],
    }
    return render(
        "iteration.html",
        _ASSETS,
        previews=any("preview" in file for run in outputs.values() for file in run["files"]),
        benchmark=benchmark,
        number=summary.iteration if summary else metadata.iteration,
        ranked=ranked,
        positions={case.id: position for position, case in enumerate(benchmark.cases)},
        wall=[(case, slots[case.slug], rows_of(slots[case.slug])) for case in ranked],
        trend=trend,
        lines={series: _lines([point[0] for point in trend], series) for series in ("pass_rate", "baseline_pass_rate")},
        earlier=earlier,
        notices=notices,
        advice=advice,
        data=data,
    )


def _lines(summaries: list[Summary], series: str) -> list[tuple[Summary, Summary]]:
    """Joins each iteration that has this rate to the latest earlier one that has it too and is like it."""
    rated = [summary for summary in summaries if getattr(summary, series) is not None]
    alike = (([then for then in rated[:at] if not now.changes_since(then)], now) for at, now in enumerate(rated))
    return [(earlier[-1], now) for earlier, now in alike if earlier]


def _earlier_feedback(workspace: ResultsFolder, number: int, notices: list[str]) -> dict[int, list[Review]]:
    """By iteration, newest first, as far back as the trend goes."""
    found = {}
    for earlier in reversed(history.earlier_numbers(workspace, number)[-history.TREND_LENGTH :]):
        feedback = _feedback(Iteration(history.visible_folder(workspace, earlier)), notices)
        if reviews := [review for review in feedback.reviews if review.feedback or review.verdicts]:
            found[earlier] = reviews
    return found


def _feedback(iteration: Iteration, notices: list[str]) -> Feedback:
    try:
        return read_feedback(iteration)
    except InputError:
        notices.append(f"The feedback.json of {iteration.folder.name} cannot be read, so it is not shown here.")
        return Feedback()
