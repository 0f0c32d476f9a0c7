"""The main job: from a suite to a published iteration."""

from anyio import to_thread
from inspect_ai import Task
from inspect_ai.log import EvalSample

from skill_eval_inspect.agents.builtin import registry_tools
from skill_eval_inspect.calls import Role
from skill_eval_inspect.errors import InputError, PrerequisiteError
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.reports.publish import publish
from skill_eval_inspect.reports.wording import ARM_NAMES, percent
from skill_eval_inspect.results.archive import rotate
from skill_eval_inspect.results.benchmark import Benchmark
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.results.logs import INTERRUPTED, add_sample
from skill_eval_inspect.results.manifest import Manifest
from skill_eval_inspect.results.records import RunRecord
from skill_eval_inspect.results.workspace import Workspace
from skill_eval_inspect.running.estimate import estimate
from skill_eval_inspect.running.evaluate import Evaluator, Finished
from skill_eval_inspect.running.ledger import Ledger
from skill_eval_inspect.running.plan import Plan
from skill_eval_inspect.running.prices import Prices
from skill_eval_inspect.running.production import Production
from skill_eval_inspect.running.recording import check_gates, check_recordable, record
from skill_eval_inspect.running.regrading import StoredRun, regrading
from skill_eval_inspect.running.reuse import reuse_baselines
from skill_eval_inspect.running.tasks import RunId
from skill_eval_inspect.suite.cases import Case
from skill_eval_inspect.suite.config import Gates
from skill_eval_inspect.suite.messages import counted, located


def run_plan(plan: Plan, ledger: Ledger, observer: Observer) -> Benchmark:
    """Refuses all that it can before the iteration's folder is made, and publishes even when interrupted."""
    options, workspace = plan.options, Workspace(plan.config.workspace)
    Prices(plan.config.pricing).check([plan.model, plan.grader_model], ledger.cap, observer.warn)
    if options.record:
        check_recordable(plan.suite)
    registry_tools(options.tools)
    production = Production.of(plan, observer)
    manifest = production.manifest
    check_gates(manifest)
    roles: dict[Role, str] = dict.fromkeys(("grader", "user"), plan.grader_model)
    evaluator = Evaluator.connect(plan.model, roles, options, ledger)
    if ledger.cap is not None:
        expected = estimate(plan)
        ledger.expected_per_run = (expected.cost_usd or 0) / expected.runs
    iteration = (
        _resumed(workspace, options.iteration, manifest) if options.resume else workspace.create(options.iteration)
    )
    with iteration.locked():
        manifest = manifest.with_metadata(iteration=iteration.number)
        iteration.write_manifest(manifest)
        production.freeze(iteration.store)
        gated = manifest.gates.model_copy(update={"min_trigger_score": None}) != Gates()
        # A reused baseline repeats its luck, which a gate or a record must not rest on.
        if not (options.fresh or options.resume or options.record or gated):
            reuse_baselines(workspace, iteration, manifest)
        try:
            _Work(production, iteration, ledger, observer).run(evaluator)
        except KeyboardInterrupt:
            ledger.stop(INTERRUPTED)
            _close(iteration, manifest, workspace, ledger)
            raise
        except PrerequisiteError:
            if not options.resume:
                workspace.discard(iteration)
            raise
        benchmark = _close(iteration, manifest, workspace, ledger)
    if options.record and benchmark.exit_code == 0:
        record(benchmark, plan.config, plan.suite)
    rotate(workspace, plan.config.keep_iterations, observer.warn)
    return benchmark


def _close(iteration: Iteration, manifest: Manifest, workspace: Workspace, ledger: Ledger) -> Benchmark:
    if ledger.stopped:
        iteration.write_manifest(manifest.model_copy(update={"stopped": ledger.stopped}))
    return publish(iteration, workspace)


class _Work:
    """What the iteration still lacks: runs to make, and stored runs to grade."""

    def __init__(self, production: Production, iteration: Iteration, ledger: Ledger, observer: Observer) -> None:
        self._production = production
        self._iteration = iteration
        self._ledger = ledger
        self._observer = observer

    def run(self, evaluator: Evaluator) -> None:
        plan, site = self._production.plan, self._production.site
        cases = {case.id: case for case in plan.runnable}
        kept = [record for record in self._iteration.read()[1] if not record.error]
        per_case = len(plan.kits) * plan.options.epochs
        skip = {id: {(record.arm, record.epoch) for record in kept if record.case_id == id} for id in cases}
        tasks = [self._case_task(case, skip[id]) for id, case in cases.items() if len(skip[id]) < per_case]
        ungraded = [
            StoredRun(cases[record.case_id].slug, record, self._production.judge(cases[record.case_id]))
            for record in kept
            if not record.finished
        ]
        if ungraded:
            prices = Prices(plan.config.pricing)
            tasks.append(regrading(self._iteration, ungraded, self._ledger, prices, self._regraded, keep_verdicts=True))
        runs = len(cases) * per_case - len(kept)
        earlier = f", {len(kept)} {'kept' if plan.options.resume else 'reused'}" if kept else ""
        self._observer.say(
            f"{plan.subject.name}, iteration {self._iteration.number}: {counted(runs, 'run')}{earlier} on {plan.model}."
        )
        self._observer.started(runs + len(ungraded))
        if tasks:
            evaluator.run(tasks, self._iteration.logs, site.max_sandboxes)

    def _case_task(self, case: Case, skip: set[RunId]) -> tuple[Task, Finished]:
        made = self._production.task(case, self._iteration.store, self._ledger, skip)

        async def finished(sample: EvalSample) -> None:
            log = next((path.name for path in self._iteration.logs.glob(f"*_{made.task_id}.eval")), None)
            self._tell(case.slug, await to_thread.run_sync(add_sample, self._iteration, made.header, sample, log))

        return made.task(), finished

    def _regraded(self, run: StoredRun, record: RunRecord) -> None:
        record.write(self._iteration.run_folder(run.slug, record.arm, record.epoch))
        self._tell(run.slug, record)

    def _tell(self, slug: str, record: RunRecord) -> None:
        outcome = percent(record.grading.pass_rate) if record.status == "graded" else record.status
        self._observer.finished(f"{slug}, {ARM_NAMES[record.arm]}, epoch {record.epoch}", outcome, self._ledger.spent)


def _resumed(workspace: Workspace, number: int | None, now: Manifest) -> Iteration:
    iteration = workspace.at(workspace.find(number))
    if not iteration.ours:
        raise InputError(
            f"{located(iteration.folder)} is archived, or was not started by skill-eval, so it cannot be resumed."
        )
    before = iteration.manifest().metadata
    if before.inputs_hash != now.metadata.inputs_hash:
        compared = {
            "skill_hash": "the skill",
            "suite_hash": "the suite",
            "executor_model": "the model",
            "analyzer_model": "the grader's model",
            "runs_per_configuration": "--epochs",
            "arms": "the baseline",
        }
        changed = [what for name, what in compared.items() if getattr(before, name) != getattr(now.metadata, name)]
        raise InputError(
            f"Iteration {iteration.number} cannot be resumed, because its inputs changed: "
            f"{', '.join(changed) or 'the config or flags'}. Restore them, or drop --resume to start anew."
        )
    return iteration
