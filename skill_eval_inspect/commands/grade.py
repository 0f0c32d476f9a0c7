"""`grade`: a stored iteration against today's assertions, and the grader against a reviewer's verdicts."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from skill_eval_inspect.commands.evaluate import keep_result
from skill_eval_inspect.commands.prefer import prefer
from skill_eval_inspect.commands.publish import publish
from skill_eval_inspect.config.options import GradeOptions
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.engine.jobs import Batch, Job, RunResult
from skill_eval_inspect.errors import InputError, StoppedError
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.prices import Prices
from skill_eval_inspect.models.providers import check_access, choose_grader, choose_models
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.plan.case_specs import rubric_for
from skill_eval_inspect.plan.inputs import Inputs
from skill_eval_inspect.plan.keys import case_key, suite_hash, task_key
from skill_eval_inspect.plan.plan import select_cases
from skill_eval_inspect.plan.resuming import regrading_spec
from skill_eval_inspect.plan.specs import NO_MODEL, RunSpec
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.records.ids import CaseId, RunId
from skill_eval_inspect.records.manifest import PlannedCase
from skill_eval_inspect.records.runs import INTERRUPTED, RunRecord
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.reports.wording import dollars, percent
from skill_eval_inspect.results.advice import Advice
from skill_eval_inspect.results.archive import opened
from skill_eval_inspect.results.calibration import Calibration, ReviewedVerdict
from skill_eval_inspect.results.feedback import corrections
from skill_eval_inspect.results.gates import gate_results
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.results.workspace import ResultsFolder
from skill_eval_inspect.suite.cases import Case
from skill_eval_inspect.suite.loading import load_subject, load_suite
from skill_eval_inspect.text.counting import counted, listing
from skill_eval_inspect.text.quoting import located


def grade_again(config: Config, options: GradeOptions, observer: Observer, ledger: Ledger) -> Job[Benchmark]:
    """A run that was graded keeps its verdicts unless the new grading is whole."""
    with _stored_runs(config, options, observer) as stored:
        written: set[RunId] = set()
        reasons: list[str] = []

        def finished(spec: RunSpec, result: RunResult) -> str:
            new = result.record
            if new.error or (new.status != "graded" and stored.records[spec.id].status == "graded"):
                undecided = (verdict.evidence for verdict in new.grading.expectations if verdict.passed is None)
                reasons.append(new.error or next(undecided, "The case has no assertion that counts any more."))
                return "kept its old verdicts"
            written.add(spec.id)
            return keep_result(stored.iteration, stored.manifest.answer_name, spec, result)

        try:
            stopped = yield from stored.grade(list(stored.records), finished, ledger)
            if options.prefer and not stopped:
                cases = [rubric.case for rubric in stored.rubrics.values()]
                stopped = yield from prefer(stored.iteration, config, cases, stored.model, again=True)
        except KeyboardInterrupt:
            stored.publish(written, INTERRUPTED)
            raise
        return stored.publish(written, stopped or next(iter(reasons), None))


def calibrate_grader(config: Config, options: GradeOptions, observer: Observer, ledger: Ledger) -> Job[Calibration]:
    """Changes no stored verdict."""
    with _stored_runs(config, options, observer) as stored:
        claims = {run: stored.rubrics[record.case_id].claims for run, record in stored.records.items()}
        reviewed, unused = corrections(stored.iteration, claims)
        if not reviewed:
            folder = stored.iteration.folder
            review = Advice.for_iteration(folder, relative=True).reading("report", "--open")
            raise InputError(
                f"{located(folder / 'feedback.json')} has no verdict of yours on an assertion that the grader decides. "
                f"Confirm or correct some in `{review}`."
                + "".join(f"\n  {one.run_id}: {one.text}: {one.reason}" for one in unused)
            )
        compared: list[ReviewedVerdict] = []

        def finished(spec: RunSpec, result: RunResult) -> str:
            theirs = reviewed[spec.id]
            compared.extend(
                ReviewedVerdict(
                    run_id=str(spec.id), text=v.text, reviewer=theirs[v.text], grader=v.passed, evidence=v.evidence
                )
                for v in result.record.grading.expectations
                if v.by == "grader" and v.text in theirs
            )
            return percent(result.record.grading.pass_rate)

        if stopped := (yield from stored.grade(list(reviewed), finished, ledger)):
            raise StoppedError(f"{stopped} Only some of your verdicts were compared, so no agreement is given.")
        calibration = Calibration.of(stored.model, sorted(compared, key=lambda verdict: verdict.run_id))
        return calibration.model_copy(update={"unused": tuple(unused)})


@contextmanager
def _stored_runs(config: Config, options: GradeOptions, observer: Observer) -> Iterator["_StoredRuns"]:
    cases, workspace = select_cases(load_suite(config), options), ResultsFolder(config.workspace)
    with opened(workspace, workspace.find(options.iteration), write=True) as iteration, iteration.locked():
        yield _StoredRuns(iteration, config, cases, options, observer)


class _StoredRuns:
    """The runs of one iteration that today's suite can grade."""

    def __init__(
        self, iteration: Iteration, config: Config, cases: Sequence[Case], options: GradeOptions, observer: Observer
    ) -> None:
        self.iteration = iteration
        self.manifest, records = iteration.read()
        self._config = config
        self._options = options
        self._observer = observer
        self._inputs = Inputs()
        self._refuse_unusable()
        metadata = self.manifest.metadata
        asked = options.model or options.provider
        default = choose_models(options, config.models)[0] if asked else metadata.analyzer_model or ""
        self.model = choose_grader(options, config.models, default)
        self._votes = options.votes or metadata.votes or 1
        self._cases = self._unchanged(cases)
        self.rubrics = {
            id: rubric_for(case, config, self._inputs, self.model, self._votes) for id, case in self._cases.items()
        }
        slugs = {case.id: case.slug for case in self.manifest.cases}
        self.records: dict[RunId, RunRecord] = {
            RunId(slugs[run.case_id], run.arm, run.epoch): run
            for run in records
            if run.case_id in self._cases and not run.error
        }
        if not self.records:
            raise InputError(
                f"{located(iteration.folder)} has no stored run that today's suite can grade. Run it anew."
            )

    def grade(
        self, runs: list[RunId], finished: Callable[[RunSpec, RunResult], str], ledger: Ledger
    ) -> Job[str | None]:
        """Returns why the command stopped, if it did."""
        iteration, pricing, paid = self.iteration, self._config.pricing, list[float]()
        specs = [
            regrading_spec(iteration, run, record, self.rubrics[record.case_id], pricing, keep_verdicts=False)
            for run in runs
            for record in [self.records[run]]
        ]
        if self._options.prefer or any(spec.model != NO_MODEL for spec in specs):
            check_access(self.model)
            Prices(pricing).check([self.model], ledger.cap, self._observer.warn)

        def charged(role: str, usage: Usage) -> None:
            paid.append(usage.cost_usd or 0)
            iteration.add_call(role, usage)

        name = self.manifest.metadata.skill_name
        stopped = yield Batch(
            skill=name, folder=iteration.folder, store=iteration.store, specs=specs, finished=finished, charged=charged
        )
        if any(paid):
            self._observer.say(f"This grading cost {dollars(sum(paid))}.")
        return stopped

    def publish(self, written: set[RunId], why_not_all: str | None) -> Benchmark:
        missed = len(self.records) - len(written)
        stopped = f"{counted(missed, 'run')} kept the old verdicts. {why_not_all}" if missed else why_not_all
        cases = tuple(self._as_graded(case, whole=not missed) for case in self.manifest.cases)
        # Verdicts that were kept are as good as before, unless the assertions have changed.
        outdated = any(case.task_key and not case.key for case in cases)
        prefers = self.manifest.prefer or self._options.prefer
        changes = {"cases": cases, "stopped": stopped if outdated else None, "recording": False, "prefer": prefers}
        manifest = self.manifest.model_copy(update=changes)
        manifest = manifest.with_metadata(suite_hash=suite_hash([case.key for case in cases]))
        if written:
            manifest = manifest.with_metadata(analyzer_model=self.model, votes=self._votes)
        self.iteration.write_manifest(manifest)
        benchmark = publish(self.iteration, ResultsFolder(self._config.workspace))
        # This command's gate flags judge this result, and are not kept with the iteration.
        gated = manifest.model_copy(update={"gates": self._options.gates_over(manifest.gates)})
        if stopped and not outdated:
            self._observer.warn(stopped)
            benchmark = benchmark.model_copy(update={"stopped": stopped, "complete": False})
        return benchmark.model_copy(update={"gates": gate_results(benchmark, gated)})

    def _refuse_unusable(self) -> None:
        config, where, owner = self._config, located(self.iteration.folder), self.manifest.metadata.skill_name
        if not any(case.task_key for case in self.manifest.cases):
            raise InputError(f"{where} was written by another tool, and has no snapshots to grade.")
        if not config.workspace.is_relative_to(config.folder) and owner != load_subject(config).name:
            raise InputError(f"{where} holds the runs of {owner}. Give each skill its own workspace.")
        if not self.manifest.baseline and (self._options.gates.min_lift is not None or self._options.prefer):
            flag = "--prefer" if self._options.prefer else "--min-lift"
            raise InputError(f"{flag} needs a baseline, and {where} has none.")

    def _unchanged(self, cases: Sequence[Case]) -> dict[CaseId, Case]:
        """Today's cases that ask what the stored runs were asked. Verdicts on any other run would mean nothing."""
        asked, some = {str(case.id): case for case in cases}, self._options.cases or self._options.tags
        planned = [case for case in self.manifest.cases if str(case.id) in asked or not some]
        same = {
            case.id: now
            for case in planned
            if (now := asked.get(str(case.id))) and not now.blocked and task_key(now, self._inputs) == case.task_key
        }
        if stale := [case.label for case in planned if case.id not in same and not case.blocked]:
            self._observer.warn(
                "The old verdicts stay where a case is gone from the suite, or has a new prompt, fixtures or setup: "
                f"{listing(stale)}."
            )
        if new := sorted(asked.keys() - {str(case.id) for case in planned}):
            self._observer.warn(f"The result leaves out each case that has no run in this iteration: {listing(new)}.")
        return same

    def _as_graded(self, case: PlannedCase, *, whole: bool) -> PlannedCase:
        if (now := self._cases.get(case.id)) is None:
            return case
        key = case_key(now, str(case.task_key), self._inputs)
        # A case that is graded partly the old way and partly the new gets no key, so nothing is compared with it.
        known = key if whole or key == case.key else None
        return case.model_copy(update={"key": known, "assertions": tuple(a.label for a in now.assertions)})
