"""`iterate`, `validate` and `run`: from a suite to a published iteration."""

from collections.abc import Callable
from dataclasses import replace

from skill_eval_inspect.commands.prefer import run_and_prefer
from skill_eval_inspect.commands.publish import append_step_summary, archive_old, publish
from skill_eval_inspect.commands.recording import check_gates, check_recordable, record
from skill_eval_inspect.config.options import EvalOptions
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.engine.jobs import Batch, Job, RunResult
from skill_eval_inspect.errors import InputError, PrerequisiteError
from skill_eval_inspect.grading.rubric import Rubric
from skill_eval_inspect.lint import problems_of
from skill_eval_inspect.log import log, logging_to
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.prices import Prices
from skill_eval_inspect.models.providers import check_access, choose_models
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.plan.estimate import estimate
from skill_eval_inspect.plan.plan import Plan, planned, select_cases
from skill_eval_inspect.plan.resuming import check_resumable, regrading_spec
from skill_eval_inspect.plan.reuse import reuse_baselines
from skill_eval_inspect.plan.specs import Regrading, RunSpec
from skill_eval_inspect.reading.problems import Problem
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.records.estimates import Estimate
from skill_eval_inspect.records.gates import Gates
from skill_eval_inspect.records.manifest import Manifest
from skill_eval_inspect.records.runs import INTERRUPTED, RunRecord
from skill_eval_inspect.reports.wording import percent
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.results.rounds import next_round
from skill_eval_inspect.results.workspace import ResultsFolder
from skill_eval_inspect.skill.skill import Subject
from skill_eval_inspect.suite.cases import Suite
from skill_eval_inspect.suite.loading import load_subject, load_suite
from skill_eval_inspect.text.counting import counted


def evaluate(
    config: Config, options: EvalOptions, observer: Observer, ledger: Ledger, *, comparison: int | None = None
) -> Job[Benchmark]:
    """Checks the input before it makes the iteration's folder, and writes the reports even when interrupted."""
    subject, suite, workspace = load_subject(config), load_suite(config), ResultsFolder(config.workspace)
    if comparison is None:
        observer.problems(_problems(config, subject, suite, options))
    _check_before_planning(config, suite, options, ledger.cap, observer)
    for model in choose_models(options, config.models):
        check_access(model)
    with planned(config, subject, suite, options, observer) as plan:
        check_gates(plan.manifest)
        cost_of_a_run = _cost_of_a_run(plan, config) if ledger.cap else 0
        iteration = workspace.to_resume(options.iteration) if options.resume else workspace.create(options.iteration)
        with iteration.locked():
            is_new = iteration.blank
            manifest = (
                plan.manifest.with_metadata(comparison=comparison)
                if is_new
                else check_resumable(iteration, plan.manifest)
            )
            iteration.write_manifest(manifest.with_metadata(iteration=iteration.number))

            def one_round() -> Job[str | None]:
                runs = _missing_runs(plan, iteration, options, cost_of_a_run, observer)
                if manifest.prefer:
                    return (yield from run_and_prefer(runs, iteration, config, suite.cases, plan.grader_model, ledger))
                return (yield runs)

            try:
                plan.inputs.copy_to(iteration.store)
                if is_new and _may_reuse(manifest, options):
                    reuse_baselines(workspace, iteration, manifest, Prices(config.pricing))
                stopped = yield from _rounds(iteration, options, one_round)
            except KeyboardInterrupt:
                _publish(iteration, workspace, INTERRUPTED)
                observer.say("Finished runs are kept; --resume runs the rest.")
                raise
            except (InputError, PrerequisiteError):
                if is_new and not iteration.spent():
                    workspace.discard(iteration)
                raise
            benchmark = _publish(iteration, workspace, stopped)
    if options.record and benchmark.exit_code == 0:
        record(benchmark, config, suite)
    archive_old(workspace, config.keep_iterations, observer.warn)
    return benchmark


def evaluate_for_ci(config: Config, options: EvalOptions, observer: Observer, ledger: Ledger) -> Job[Benchmark]:
    """`evaluate` as the command line runs it: under GitHub Actions, the result also goes on the job's page."""
    benchmark = yield from evaluate(config, options, observer, ledger)
    append_step_summary(benchmark, observer.warn)
    return benchmark


def plan_evaluation(config: Config, options: EvalOptions) -> Estimate:
    """`--dry-run`: makes the checks of `evaluate`, except those that need Docker or a key."""
    subject, suite, workspace = load_subject(config), load_suite(config), ResultsFolder(config.workspace)
    _check_before_planning(config, suite, options, options.max_cost, Observer())
    with planned(config, subject, suite, options, Observer(), build=False) as plan:
        check_gates(plan.manifest)
        if options.resume and workspace.numbers():
            iteration = workspace.to_resume(options.iteration)
            if not iteration.blank:
                check_resumable(iteration, plan.manifest, images_known=False)
        return estimate(plan, config)


def keep_result(iteration: Iteration, answer_name: str, spec: RunSpec, result: RunResult) -> str:
    """Stores a new run, or the new verdicts on a stored one. Returns its outcome, for the progress line."""
    made = result.record
    if not isinstance(spec.goal, Regrading):
        iteration.add_run(spec.id.case, made, result.left, answer_name)
    elif not made.error:
        made.write(iteration.folder / str(spec.id))
    return percent(made.grading.pass_rate) if made.status == "graded" else made.status


def tell_problems(config: Config, options: EvalOptions, observer: Observer) -> None:
    observer.problems(_problems(config, load_subject(config), load_suite(config), options))


def _problems(config: Config, subject: Subject, suite: Suite, options: EvalOptions) -> list[Problem]:
    """What `lint` finds in the skill, and in the cases that will run."""
    return problems_of(config, subject, suite, {case.id for case in select_cases(suite, options)})


def _check_before_planning(
    config: Config, suite: Suite, options: EvalOptions, cap: float | None, observer: Observer
) -> None:
    """The checks that need no plan come first, because making the plan can build images."""
    select_cases(suite, options)
    Prices(config.pricing).check(choose_models(options, config.models), cap, observer.warn)
    if options.record:
        check_recordable(config, suite)
    if not options.resume and options.iteration in ResultsFolder(config.workspace).numbers():
        raise InputError(
            f"Iteration {options.iteration} exists in {config.workspace}. Finish it with --resume, or drop --iter."
        )


def _cost_of_a_run(plan: Plan, config: Config) -> float:
    expected = estimate(plan, config)
    return (expected.cost_usd or 0) / expected.runs


def _may_reuse(manifest: Manifest, options: EvalOptions) -> bool:
    """Reused runs are not new samples, so gates, `--record` and `--epochs auto` need fresh ones."""
    gated = manifest.gates.model_copy(update={"min_trigger_score": None}) != Gates()
    return not (options.fresh or options.record or gated or options.epochs == "auto")


def _rounds(iteration: Iteration, options: EvalOptions, one_round: Callable[[], Job[str | None]]) -> Job[str | None]:
    """Makes the runs, in several rounds under `--epochs auto`. Returns why the command stopped, if it did."""
    while not (stopped := (yield from one_round())):
        if options.epochs != "auto" or (epochs := next_round(*iteration.read())) is None:
            break
        iteration.write_manifest(iteration.manifest().with_metadata(runs_per_configuration=epochs))
    return stopped


def _missing_runs(plan: Plan, iteration: Iteration, options: EvalOptions, cost: float, observer: Observer) -> Batch:
    """The runs that the iteration lacks, and a grading for each stored run that lacks verdicts."""
    manifest, records = iteration.read()
    may_reuse = _may_reuse(manifest, options)
    kept: dict[object, RunRecord] = {
        (run.case_id, run.arm, run.epoch): run for run in records if not run.error and (may_reuse or not run.reused)
    }
    to_run, to_grade = [], []
    for spec in plan.runs(manifest.metadata.runs_per_configuration):
        if (stored := kept.get((spec.case_id, spec.id.arm, spec.id.epoch))) is None:
            to_run.append(replace(spec, expected_cost=cost))
        elif not stored.finished and isinstance(spec.goal, Rubric):
            to_grade.append(regrading_spec(iteration, spec.id, stored, spec.goal, spec.pricing, keep_verdicts=True))
    name, reused = manifest.metadata.skill_name, all(run.reused for run in kept.values())
    earlier = f", beside {len(kept)} {'reused' if reused else 'kept'}" if kept else ""
    runs = counted(len(to_run), "run")
    observer.say(f"{name}, iteration {iteration.number}: {runs} to make on {plan.arms[0].model}{earlier}.")
    return Batch(
        skill=name,
        folder=iteration.folder,
        store=iteration.store,
        specs=[*to_run, *to_grade],
        finished=lambda spec, result: keep_result(iteration, manifest.answer_name, spec, result),
        charged=iteration.add_call,
        manifest=manifest,
    )


def _publish(iteration: Iteration, workspace: ResultsFolder, stopped: str | None) -> Benchmark:
    """Marks the iteration as stopped, unless its own work had ended before that of other skills was stopped."""
    with logging_to(iteration.folder, skill=iteration.manifest().metadata.skill_name):
        log.info("runs ended", stopped=stopped)
    if stopped and _lacks_work(*iteration.read()):
        iteration.write_manifest(iteration.manifest().model_copy(update={"stopped": stopped}))
    return publish(iteration, workspace)


def _lacks_work(manifest: Manifest, records: list[RunRecord]) -> bool:
    metadata, cases = manifest.metadata, sum(not case.blocked for case in manifest.cases)
    planned_runs = cases * len(metadata.arms) * metadata.runs_per_configuration
    return manifest.prefer or sum(run.finished for run in records) < planned_runs or bool(next_round(manifest, records))
