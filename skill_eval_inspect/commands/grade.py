"""`grade`: a stored iteration against today's assertions, and the grader against a reviewer's verdicts."""

from collections.abc import Callable

from skill_eval_inspect.commands.publish import publish
from skill_eval_inspect.config.options import Options
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.prices import Prices
from skill_eval_inspect.models.providers import choose_grader, choose_models
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.records.manifest import PlannedCase
from skill_eval_inspect.records.runs import INTERRUPTED, RunRecord
from skill_eval_inspect.records.verdicts import NOT_GRADED
from skill_eval_inspect.reports.wording import dollars, percent
from skill_eval_inspect.results.calibration import Calibration, Comparison
from skill_eval_inspect.results.feedback import read_feedback
from skill_eval_inspect.results.gates import gate_results
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.results.workspace import ResultsFolder
from skill_eval_inspect.running.evaluate import Evaluator
from skill_eval_inspect.running.inputs import Inputs
from skill_eval_inspect.running.keys import case_key, task_key
from skill_eval_inspect.running.plan import select_cases
from skill_eval_inspect.running.production import suite_hash
from skill_eval_inspect.running.regrading import StoredRun, regrading
from skill_eval_inspect.running.tasks import judge_for
from skill_eval_inspect.suite.cases import Suite
from skill_eval_inspect.suite.loading import load_subject
from skill_eval_inspect.text.counting import counted, listing
from skill_eval_inspect.text.quoting import located


class Regrade:
    def __init__(
        self, iteration: Iteration, config: Config, suite: Suite, options: Options, ledger: Ledger, observer: Observer
    ) -> None:
        if not iteration.ours:
            raise InputError(f"{located(iteration.folder)} was written by another tool, and has no snapshots to grade.")
        self._iteration = iteration
        self._config = config
        self._options = options
        self._ledger = ledger
        self._observer = observer
        self._inputs = Inputs()
        self._manifest, records = iteration.read()
        owner = self._manifest.metadata.skill_name
        if not config.workspace.is_relative_to(config.folder) and owner != load_subject(config).name:
            raise InputError(
                f"{located(iteration.folder)} holds the runs of {owner}. Give each skill its own workspace."
            )
        if options.gates.min_lift is not None and not self._manifest.baseline:
            raise InputError(f"--min-lift needs a baseline, and {located(iteration.folder)} has none.")
        earlier = self._manifest.metadata.analyzer_model or ""
        tier = choose_models(options, config.models)[0] if options.model or options.provider else earlier
        self._model = choose_grader(options, config.models, tier)
        asked = {str(case.id): case for case in select_cases(suite, options.cases)}
        # Verdicts on a run of some other task would mean nothing.
        planned = [case for case in self._manifest.cases if str(case.id) in asked or not options.cases]
        self._cases = {
            c.id: now
            for c in planned
            if (now := asked.get(str(c.id))) and not now.blocked and task_key(now, self._inputs) == c.task_key
        }
        if stale := [case.label for case in planned if case.id not in self._cases and not case.blocked]:
            observer.warn(
                f"Case {listing(stale)} is gone from the suite or has a new prompt, fixtures or setup, "
                "so it keeps its old verdicts."
            )
        if new := sorted(asked.keys() - {str(case.id) for case in planned}):
            observer.warn(f"Case {listing(new)} has no run in this iteration, so the result leaves it out.")
        slugs = {case.id: case.slug for case in planned}
        judges = {
            id: judge_for(case, config, self._inputs, self._model, options.votes) for id, case in self._cases.items()
        }
        self._runs = [
            StoredRun(slugs[r.case_id], r, judges[r.case_id]) for r in records if r.case_id in judges and not r.error
        ]
        if not self._runs:
            raise InputError(
                f"{located(iteration.folder)} has no stored run that today's suite can grade. Run it anew."
            )

    def grade(self) -> Benchmark:
        written: set[str] = set()
        failures: list[str] = []

        def done(run: StoredRun, record: RunRecord) -> None:
            # A grader that cannot be reached must not wipe the verdicts that were there.
            failed = [e.evidence for e in record.grading.expectations if e.evidence.startswith(NOT_GRADED)]
            failures.extend(failed)
            if not (failed and run.record.finished):
                record.write(self._iteration.run_folder(run.slug, record.arm, record.epoch))
                written.add(run.id)

        try:
            self._ask(self._runs, done)
        except KeyboardInterrupt:
            self._close(written, INTERRUPTED)
            raise
        return self._close(written, self._ledger.stopped or next(iter(failures), None))

    def _close(self, written: set[str], why_stopped: str | None) -> Benchmark:
        missed = [run for run in self._runs if run.id not in written]
        stopped = f"{counted(len(missed), 'run')} kept the old verdicts. {why_stopped}" if missed else None
        cases = tuple(self._as_graded(case, whole=not missed) for case in self._manifest.cases)
        manifest = self._manifest.model_copy(update={"cases": cases, "stopped": stopped, "recording": False})
        graded = {"analyzer_model": self._model, "votes": self._options.votes, "suite_hash": suite_hash(cases)}
        self._iteration.write_manifest(manifest.with_metadata(**graded))
        benchmark = publish(self._iteration, ResultsFolder(self._config.workspace))
        # This command's gate flags judge this result, and are not kept with the iteration.
        gated = manifest.model_copy(update={"gates": self._options.gates_over(manifest.gates)})
        return benchmark.model_copy(update={"gates": gate_results(benchmark, gated)})

    def _as_graded(self, case: PlannedCase, *, whole: bool) -> PlannedCase:
        if (now := self._cases.get(case.id)) is None:
            return case
        # No key vouches for a case that is graded partly the old way and partly the new.
        key = case_key(now, self._inputs)
        vouched = key if whole or key == case.key else None
        return case.model_copy(update={"key": vouched, "assertions": tuple(a.label for a in now.assertions)})

    def calibrate(self) -> Calibration:
        """Changes no stored verdict."""
        reviewed = {review.run_id: review.verdicts for review in read_feedback(self._iteration).reviews}
        runs = [run for run in self._runs if reviewed.get(run.id, {}).keys() & set(run.judge.claims)]
        if not runs:
            raise InputError(
                f"{located(self._iteration.folder / 'feedback.json')} has no verdict of yours on a graded assertion. "
                "Open report.html, confirm or correct some, and save the feedback into the iteration's folder."
            )
        compared: list[Comparison] = []

        def done(run: StoredRun, record: RunRecord) -> None:
            compared.extend(
                Comparison(
                    run_id=run.id, text=e.text, reviewer=reviewed[run.id][e.text], grader=e.passed, evidence=e.evidence
                )
                for e in record.grading.expectations
                if e.by == "grader" and e.text in reviewed[run.id]
            )

        self._ask(runs, done)
        return Calibration.of(self._model, sorted(compared, key=lambda comparison: comparison.run_id))

    def _ask(self, runs: list[StoredRun], done: Callable[[StoredRun, RunRecord], None]) -> None:
        prices, asks = Prices(self._config.pricing), any(run.judge.claims for run in runs)
        if asks:
            prices.check([self._model], self._ledger.cap, self._observer.warn)

        def tell(run: StoredRun, record: RunRecord) -> None:
            done(run, record)
            self._observer.finished(run.id, percent(record.grading.pass_rate), self._ledger.spent)

        # Deterministic checks alone need no model, and so no key.
        model = self._model if asks else "none/none"
        evaluator = Evaluator.connect(model, {"grader": model}, self._options, self._ledger)
        self._observer.started(len(runs))
        task, before = (
            regrading(self._iteration, runs, self._ledger, prices, tell, keep_verdicts=False),
            self._ledger.spent,
        )
        evaluator.run([task], self._iteration.logs)
        if self._ledger.spent > before:
            self._observer.say(f"This grading cost {dollars(self._ledger.spent - before)}.")
