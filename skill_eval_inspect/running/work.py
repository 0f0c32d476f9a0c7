"""Makes the runs that an iteration lacks, and grades the stored ones that lack verdicts."""

from anyio import to_thread
from inspect_ai import Task
from inspect_ai.log import EvalSample

from skill_eval_inspect.agents.builtin import registry_tools
from skill_eval_inspect.engine.logs import add_sample
from skill_eval_inspect.models.calls import Role
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.prices import Prices
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.reports.wording import percent
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.running.evaluate import Evaluator, Finished
from skill_eval_inspect.running.production import Production
from skill_eval_inspect.running.regrading import StoredRun, regrading
from skill_eval_inspect.running.tasks import CaseTask, RunId, judge_for
from skill_eval_inspect.suite.cases import Case


class Work:
    def __init__(self, production: Production, iteration: Iteration, ledger: Ledger, observer: Observer) -> None:
        self._production = production
        self._iteration = iteration
        self._ledger = ledger
        self._observer = observer

    def run(self, kept: list[RunRecord]) -> None:
        plan, site = self._production.plan, self._production.site
        cases = {case.id: case for case in plan.runnable}
        registry_tools(plan.options.tools)
        roles: dict[Role, str] = dict.fromkeys(("grader", "user"), plan.grader_model)
        evaluator = Evaluator.connect(plan.model, roles, plan.options, self._ledger)
        per_case = len(plan.kits) * plan.options.epochs
        skip = {id: {(record.arm, record.epoch) for record in kept if record.case_id == id} for id in cases}
        tasks = [self._case_task(case, skip[id]) for id, case in cases.items() if len(skip[id]) < per_case]
        ungraded = [
            StoredRun(
                cases[record.case_id].slug,
                record,
                judge_for(cases[record.case_id], plan.config, plan.inputs, plan.grader_model, plan.options.votes),
            )
            for record in kept
            if not record.finished
        ]
        if ungraded:
            prices = Prices(plan.config.pricing)
            tasks.append(regrading(self._iteration, ungraded, self._ledger, prices, self._regraded, keep_verdicts=True))
        self._observer.started(len(cases) * per_case - len(kept) + len(ungraded))
        if tasks:
            evaluator.run(tasks, self._iteration.logs, site.max_sandboxes)

    def _case_task(self, case: Case, skip: set[RunId]) -> tuple[Task, Finished]:
        made = CaseTask(self._production, case, self._iteration.store, self._ledger, skip)

        async def finished(sample: EvalSample) -> None:
            log = next((path.name for path in self._iteration.logs.glob(f"*_{made.task_id}.eval")), None)
            self._tell(case.slug, await to_thread.run_sync(add_sample, self._iteration, made.header, sample, log))

        return made.task(), finished

    def _regraded(self, run: StoredRun, record: RunRecord) -> None:
        record.write(self._iteration.run_folder(run.slug, record.arm, record.epoch))
        self._tell(run.slug, record)

    def _tell(self, slug: str, record: RunRecord) -> None:
        outcome = percent(record.grading.pass_rate) if record.status == "graded" else record.status
        self._observer.finished(f"{slug}/{record.arm}/run-{record.epoch}", outcome, self._ledger.spent)
