"""`--prefer`: for each case and epoch of an iteration, the grader's blind choice between the two arms' results."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, cast

from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.engine.jobs import Batch, Job, RunResult
from skill_eval_inspect.plan.specs import RunSpec, question_spec
from skill_eval_inspect.records.ids import RunId
from skill_eval_inspect.records.manifest import PlannedCase
from skill_eval_inspect.records.preference import Choice, Pick
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.results.naming import arm_name
from skill_eval_inspect.suite.cases import Case

if TYPE_CHECKING:
    from skill_eval_inspect.models.calls import Generate


def prefer(iteration: Iteration, config: Config, cases: Iterable[Case], model: str, *, again: bool) -> Job[str | None]:
    """Has `model` judge each pair of finished runs of these cases. Returns why the command stopped, if it did.

    Pairs that were already judged are skipped unless `again` is true. If a new judgement fails, the old one stays.
    """
    manifest, records = iteration.read()
    metadata, asked = manifest.metadata, {str(case.id): case for case in cases}
    finished_runs = {(run.case_id, run.arm, run.epoch) for run in records if not run.error}
    chosen = {(choice.case_id, choice.epoch) for choice in iteration.choices(manifest) if not choice.error}
    pairs = {
        f"{case.slug}/pair-{epoch}": (case, epoch)
        for case in manifest.cases
        if str(case.id) in asked and not case.excluded
        for epoch in range(1, metadata.runs_per_configuration + 1)
        if all((case.id, arm, epoch) in finished_runs for arm in metadata.arms)
        if again or (case.id, epoch) not in chosen
    }

    async def ask(case: PlannedCase, epoch: int, generate: "Generate") -> tuple[Pick, Pick]:
        # This imports Inspect, which must wait until the first containers are starting.
        from skill_eval_inspect.grading.preference import pick_in_both_orders

        runs = {arm: iteration.finished_run(RunId(case.slug, arm, epoch)) for arm in metadata.arms}
        shows_files = config.artifact.mode == "files"
        return await pick_in_both_orders(generate, asked[str(case.id)], runs, model=model, shows_files=shows_files)

    def finished(spec: RunSpec, result: RunResult) -> str:
        case, epoch = pairs[spec.sample]
        picks = cast(tuple[Pick, ...], result.answer or ())
        picked = {pick.picked for pick in picks}
        winner, error = picked.pop() if len(picked) == 1 else None, result.record.error
        if not (error and (case.id, epoch) in chosen):
            choice = Choice(case_id=case.id, epoch=epoch, grader_model=model, winner=winner, picks=picks, error=error)
            iteration.add_choice(case.slug, choice)
        return "no choice" if error else arm_name(metadata, winner) if winner else "tie"

    specs = [question_spec("prefer", model, config.pricing, partial(ask, *pair), name) for name, pair in pairs.items()]
    stopped = yield Batch(
        skill=metadata.skill_name,
        folder=iteration.folder,
        store=iteration.store,
        specs=specs,
        finished=finished,
        charged=iteration.add_call,
    )
    return stopped
