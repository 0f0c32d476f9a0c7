"""`show`: reads the steps and verdicts of stored runs."""

from collections.abc import Sequence

from skill_eval_inspect.commands.report import adopt
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.log import log
from skill_eval_inspect.records.benchmark import Benchmark, CaseResult, Run
from skill_eval_inspect.records.snapshot import in_dependency_folder
from skill_eval_inspect.reports.figures import worst_first
from skill_eval_inspect.reports.grid import Slot, grid
from skill_eval_inspect.reports.run_details import NumberedStep, RunDetails, ShownRuns
from skill_eval_inspect.reports.wording import run_warnings
from skill_eval_inspect.results.aggregate import benchmark_of
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.results.locating import Location
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.quoting import quoted


def read_runs(location: Location, cases: Sequence[str] = (), *, failed: bool = False) -> ShownRuns:
    """The weakest cases come first. `failed` leaves only the runs that failed an assertion or have no score."""
    with location.opened() as iteration:
        adopt(iteration)
        benchmark = benchmark_of(iteration)
        slots = grid(benchmark)
        runs = tuple(
            _details(iteration, slot, slot.run)
            for case in _chosen(benchmark, cases)
            for slot in slots[case.slug]
            if slot.run and (not failed or slot.failed or slot.unfinished)
        )
    return ShownRuns(skill_name=benchmark.metadata.skill_name, iteration=iteration.number, runs=runs)


def _chosen(benchmark: Benchmark, wanted: Sequence[str]) -> list[CaseResult]:
    names = {case.slug: {str(case.id), case.name, case.slug} for case in benchmark.cases}
    for name in wanted:
        if not any(name in known for known in names.values()):
            labels = listing((case.label for case in benchmark.cases), 20)
            raise InputError(f"--case {quoted(name)} is not in this iteration. Give an id or a name from: {labels}.")
    return [case for case in worst_first(benchmark) if not wanted or names[case.slug] & set(wanted)]


def _details(iteration: Iteration, slot: Slot, run: Run) -> RunDetails:
    details = RunDetails(
        id=str(slot.id),
        case_id=slot.case.id,
        case=slot.case.label,
        arm=slot.arm,
        epoch=slot.epoch,
        status=run.status,
        pass_rate=run.result.pass_rate,
        error=run.error,
        notes=tuple(run_warnings(run)),
        prompt=slot.case.prompt,
        verdicts=run.expectations,
    )
    try:
        finished = iteration.finished_run(slot.id)
        snapshot = finished.snapshot
        files = {path: change for path, change in finished.changes.items() if not in_dependency_folder(path)}
    except (InputError, OSError, ValueError) as error:
        log.debug("A run's snapshot is not shown", run=details.id, error=str(error))
        return details if run.error else details.model_copy(update={"notes": (*details.notes, str(error))})
    steps = tuple(NumberedStep(number=number, **dict(step)) for number, step in enumerate(snapshot.steps, 1))
    prompt = snapshot.prompt or details.prompt
    return details.model_copy(update={"prompt": prompt, "steps": steps, "answer": snapshot.answer, "files": files})
