"""`--prefer`: for each case and epoch of an iteration, the grader's blind choice between the two arms' results."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.engine.jobs import Batch, Job, RunResult
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.plan.specs import RunSpec, question_spec
from skill_eval_inspect.records.ids import RunId
from skill_eval_inspect.records.manifest import PlannedCase
from skill_eval_inspect.records.preference import Choice, Pick
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.results.naming import arm_name
from skill_eval_inspect.suite.cases import Case

if TYPE_CHECKING:
    from skill_eval_inspect.models.calls import Generate

_MARGIN_ON_A_GUESS = 4


def run_and_prefer(
    runs: Batch, iteration: Iteration, config: Config, cases: Sequence[Case], model: str, ledger: Ledger
) -> Job[str | None]:
    """Makes the runs and judges their pairs. Returns why the command stopped, if it did.

    A budget could all go on runs, leaving none judged. So under one, the pairs are run and judged a part at a time.
    """
    pairs: dict[tuple[int, str], list[RunSpec]] = defaultdict(list)
    for spec in runs.specs:
        pairs[spec.id.epoch, spec.id.case].append(spec)
    waiting, done, spent_before = list(pairs.values()), 0, ledger.spent
    guess = _MARGIN_ON_A_GUESS * max((sum(spec.expected_cost for spec in pair) for pair in waiting), default=0)
    while True:
        cost_of_a_pair = (ledger.spent - spent_before) / done if done else guess
        size = max(1, int(ledger.left / 2 / cost_of_a_pair)) if ledger.cap and cost_of_a_pair else len(waiting)
        part, waiting, done = waiting[:size], waiting[size:], done + size
        stopped = yield replace(runs, specs=[spec for pair in part for spec in pair])
        stopped = stopped or (yield from prefer(iteration, config, cases, model, again=False))
        if stopped or not waiting:
            return stopped


def prefer(iteration: Iteration, config: Config, cases: Iterable[Case], model: str, *, again: bool) -> Job[str | None]:
    """Has `model` judge each pair of finished runs of these cases. Returns why the command stopped, if it did.

    Pairs that have a choice are skipped. With `again`, those that another model judged are not, and once `model` has
    judged them all, it judges them all anew. If a new judgement fails, the old one stays.
    """
    manifest, records = iteration.read()
    metadata, asked = manifest.metadata, {str(case.id): case for case in cases}
    finished_runs = {(run.case_id, run.arm, run.epoch) for run in records if not run.error}
    choices = [choice for choice in iteration.choices(manifest) if not choice.error]
    skipped = {(choice.case_id, choice.epoch) for choice in choices if not again or choice.grader_model == model}
    chosen = {(choice.case_id, choice.epoch) for choice in choices}
    pairs = {
        f"{case.slug}/pair-{epoch}": (case, epoch)
        for case in manifest.cases
        if str(case.id) in asked and not case.excluded
        for epoch in range(1, metadata.runs_per_configuration + 1)
        if all((case.id, arm, epoch) in finished_runs for arm in metadata.arms)
    }
    unjudged = {name: (case, epoch) for name, (case, epoch) in pairs.items() if (case.id, epoch) not in skipped}
    pairs = pairs if again and not unjudged else unjudged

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
