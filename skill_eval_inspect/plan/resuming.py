"""Going back to a stored iteration: whether it may be resumed, and how its runs are graded again."""

from collections.abc import Mapping

from skill_eval_inspect.config.settings import Price
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.grading.rubric import Rubric
from skill_eval_inspect.plan.keys import INPUTS_HASH_FORM
from skill_eval_inspect.plan.specs import NO_MODEL, Regrading, RunSpec
from skill_eval_inspect.records.ids import RunId
from skill_eval_inspect.records.manifest import Manifest
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.quoting import located

_MUST_STAY = {
    "skill_hash": "the skill",
    "suite_hash": "the suite, since it was last graded",
    "executor_model": "the model (it was {})",
    "analyzer_model": "the grader's model (it was {})",
    "agent": "the agent (it was {})",
    "delivery": "--delivery (it was {})",
    "effort": "--effort (it was {})",
    "votes": "--votes (it was {})",
    "runs_per_configuration": "--epochs (it was {})",
    "max_epochs": "--epochs auto or --max-epochs (it was {})",
    "arms": "the arms (they were {})",
    "evals_run": "the cases (they were {})",
}


def check_resumable(iteration: Iteration, now: Manifest, *, images_known: bool = True) -> Manifest:
    """Refuses an iteration whose inputs have changed. Returns the manifest to go on with."""
    if not iteration.ours:
        raise InputError(
            f"{located(iteration.folder)} is archived, or was not started by skill-eval, so it cannot be resumed."
        )
    before = iteration.manifest().metadata
    now = now.with_metadata(timestamp=before.timestamp, comparison=before.comparison)
    now = now.model_copy(update={"prefer": now.prefer or iteration.manifest().prefer})
    if before.max_epochs and now.metadata.max_epochs:
        now = now.with_metadata(runs_per_configuration=before.runs_per_configuration)
    # A grader that the provider rejected has decided nothing, and another may take its place.
    verdicts = (verdict for run in iteration.read()[1] for verdict in run.grading.expectations)
    if not any(verdict.by == "grader" and verdict.passed is not None for verdict in verdicts):
        before = before.model_copy(update={"analyzer_model": now.metadata.analyzer_model})
    changed = [
        what.format(_shown(was))
        for name, what in _MUST_STAY.items()
        if (was := getattr(before, name)) != getattr(now.metadata, name)
    ]
    comparable = images_known and (before.inputs_hash or "").startswith(INPUTS_HASH_FORM)
    if changed or (comparable and before.inputs_hash != now.metadata.inputs_hash):
        what = (
            ", ".join(changed)
            or "the config, the flags, the provider's address, the name of a case, or skill-eval's version"
        )
        raise InputError(
            f"Iteration {iteration.number} cannot be resumed, because its inputs changed: {what}. "
            "Restore them, or drop --resume to start anew."
        )
    return now


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        return listing(map(str, value))
    return "not set" if value is None else str(value)


def regrading_spec(
    iteration: Iteration,
    run: RunId,
    record: RunRecord,
    rubric: Rubric,
    pricing: Mapping[str, Price],
    *,
    keep_verdicts: bool,
) -> RunSpec:
    # Deterministic checks alone need no model, and so no key.
    model = rubric.grader_model if rubric.claims else NO_MODEL
    return RunSpec(
        id=run,
        case_id=record.case_id,
        task="grade",
        sample=f"{run.case}/{run.arm}",
        model=model,
        helper_model=model,
        pricing=pricing,
        goal=Regrading(rubric, record, lambda: iteration.finished_run(run), keep_verdicts),
        expected_cost=(record.usage["grader"].cost_usd or 0) if "grader" in record.usage else 0,
    )
