"""The main job: from a suite to a published iteration."""

from skill_eval_inspect.checks.assertions import Claim
from skill_eval_inspect.commands.publish import publish
from skill_eval_inspect.errors import InputError, PrerequisiteError
from skill_eval_inspect.grading.documents import require_readers
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.prices import Prices
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.records.gates import Gates
from skill_eval_inspect.records.manifest import Manifest
from skill_eval_inspect.records.runs import INTERRUPTED, RunRecord
from skill_eval_inspect.results.archive import rotate
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.results.workspace import ResultsFolder
from skill_eval_inspect.running.estimate import estimate
from skill_eval_inspect.running.plan import Plan
from skill_eval_inspect.running.production import Production
from skill_eval_inspect.running.recording import check_gates, check_recordable, record
from skill_eval_inspect.running.reuse import reuse_baselines
from skill_eval_inspect.sandboxes.docker.launching import spares
from skill_eval_inspect.sandboxes.specs import CONTAINER
from skill_eval_inspect.text.counting import counted
from skill_eval_inspect.text.quoting import located

_RESUME_KEEPS = {
    "skill_hash": "the skill",
    "suite_hash": "the suite, since it was last graded",
    "executor_model": "the model (it was {})",
    "analyzer_model": "the grader's model (it was {})",
    "votes": "--votes (it was {})",
    "runs_per_configuration": "--epochs (it was {})",
    "arms": "the arms (they were {})",
    "evals_run": "the cases (they were {})",
}


def run_plan(plan: Plan, ledger: Ledger, observer: Observer) -> Benchmark:
    """Refuses all that it can before the iteration's folder is made, and publishes even when interrupted."""
    options, workspace = plan.options, ResultsFolder(plan.config.workspace)
    Prices(plan.config.pricing).check([plan.model, plan.grader_model], ledger.cap, observer.warn)
    if options.record:
        check_recordable(plan.config, plan.suite)
    for case in plan.runnable:
        if plan.config.artifact.mode == "files" and any(isinstance(assertion, Claim) for assertion in case.assertions):
            require_readers(fixture.to for fixture in case.fixtures)
    production = Production.of(plan, observer)
    manifest = production.manifest
    check_gates(manifest)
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
        fresh = options.fresh or options.record or gated
        if not (fresh or options.resume):
            reuse_baselines(workspace, iteration, manifest)
        kept = [run for run in iteration.read()[1] if not (run.error or (fresh and run.reused))]
        try:
            _announce(production, iteration, kept, ledger, observer)
            from skill_eval_inspect.running.work import Work

            Work(production, iteration, ledger, observer).run(kept)
        except KeyboardInterrupt:
            ledger.stop(INTERRUPTED)
            _close(iteration, manifest, workspace, ledger)
            observer.say("Finished runs are kept; --resume runs the rest.")
            raise
        except (InputError, PrerequisiteError):
            if not options.resume:
                workspace.discard(iteration)
            raise
        finally:
            spares.remove()
        benchmark = _close(iteration, manifest, workspace, ledger)
    if options.record and benchmark.exit_code == 0:
        record(benchmark, plan.config, plan.suite)
    rotate(workspace, plan.config.keep_iterations, observer.warn)
    return benchmark


def _close(iteration: Iteration, manifest: Manifest, workspace: ResultsFolder, ledger: Ledger) -> Benchmark:
    if ledger.stopped:
        iteration.write_manifest(manifest.model_copy(update={"stopped": ledger.stopped}))
    return publish(iteration, workspace)


def _announce(
    production: Production, iteration: Iteration, kept: list[RunRecord], ledger: Ledger, observer: Observer
) -> None:
    """Says what is left to run, and starts its containers, which Docker then makes while Inspect loads."""
    plan, site = production.plan, production.site
    per_arm = len(plan.runnable) * plan.options.epochs
    left = {arm: per_arm - sum(record.arm == arm for record in kept) for arm in plan.kits}
    earlier = f", beside {len(kept)} {'kept' if plan.options.resume else 'reused'}" if kept else ""
    runs = counted(sum(left.values()), "run")
    observer.say(f"{plan.subject.name}, iteration {iteration.number}: {runs} to make on {plan.model}{earlier}.")
    specs = [spec for arm, count in left.items() if (spec := production.sandbox_of(arm)) for _ in range(count)]
    # Any run may be first, so a spare that only some can use could sit idle and exceed the slots.
    if site.provider == CONTAINER and ledger.cap is None and (len(specs) <= site.slots or len(set(specs)) == 1):
        spares.start(specs[: site.slots])


def _resumed(workspace: ResultsFolder, number: int | None, now: Manifest) -> Iteration:
    iteration = workspace.at(workspace.find(number))
    if not iteration.ours:
        raise InputError(
            f"{located(iteration.folder)} is archived, or was not started by skill-eval, so it cannot be resumed."
        )
    before = iteration.manifest().metadata
    changed = [
        what.format(was)
        for name, what in _RESUME_KEEPS.items()
        if (was := getattr(before, name)) != getattr(now.metadata, name)
    ]
    if changed or before.inputs_hash != now.metadata.inputs_hash:
        raise InputError(
            f"Iteration {iteration.number} cannot be resumed, because its inputs changed: "
            f"{', '.join(changed) or 'the config, the flags or the name of a case'}. "
            "Restore them, or drop --resume to start anew."
        )
    return iteration
