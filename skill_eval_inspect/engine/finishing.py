"""Ends the run of an eval: takes its snapshot, runs its command checks, and grades it."""

from inspect_ai.model import ChatMessage
from inspect_ai.util import sample_limits

from skill_eval_inspect.agents.mocks import with_mock_calls
from skill_eval_inspect.agents.transcript import answer, skill_loaded_by, steps
from skill_eval_inspect.checks.assertions import Command
from skill_eval_inspect.engine.staging import Staging
from skill_eval_inspect.errors import DiskLimitError
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.grading.judge import Judge
from skill_eval_inspect.grading.rubric import Rubric
from skill_eval_inspect.grading.story import Blindfold, Step
from skill_eval_inspect.grading.symptoms import ended_on_question, obstacles
from skill_eval_inspect.models.calls import Generate
from skill_eval_inspect.models.meter import Meter
from skill_eval_inspect.plan.specs import RunSpec
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.records.snapshot import FinishedRun, Snapshot, Tree
from skill_eval_inspect.records.steps import ToolCall
from skill_eval_inspect.records.verdicts import Grading, Verdict


class EvalOutcome(Frozen):
    """What a run's Inspect score carries as its metadata, from which its record is made."""

    snapshot: Snapshot
    grading: Grading
    seconds: float
    skill_loaded: bool
    limit: str | None
    key: str | None
    refused: bool = False

    def added_to(self, record: RunRecord) -> RunRecord:
        calls = self.snapshot.tool_calls
        return record.model_copy(
            update={
                "grading": self.grading,
                "seconds": self.seconds,
                "skill_loaded": self.skill_loaded,
                "key": self.key,
                "limit": record.limit or self.limit,
                "refused": self.refused,
                "tool_calls": len(calls),
                "tool_errors": sum(call.failed for call in calls),
                "ended_on_question": ended_on_question(self.snapshot) and self.grading.pass_rate != 1,
                "obstacles": obstacles(calls),
            }
        )


async def finish_run(
    spec: RunSpec, rubric: Rubric, staging: Staging, messages: list[ChatMessage], meter: Meter
) -> EvalOutcome:
    """Runs after a limit too, which skips the rest of the solver."""
    seconds, limit = sample_limits().working.usage, None
    await staging.ready()
    try:
        left = await staging.tracker.finish()
    except DiskLimitError:
        left, limit = await staging.tracker.finish(), "disk"
    told = list(steps(messages))
    if rubric.case.mocks:
        told = await with_mock_calls(told, staging.workspace)
    snapshot = _with_words(left, told, staging).model_copy(update={"commands": await _run_checks(rubric, staging)})
    return EvalOutcome(
        snapshot=snapshot,
        grading=await grade_run(rubric, FinishedRun(snapshot, staging.store), meter),
        seconds=round(seconds, 3),
        skill_loaded=_skill_loaded(snapshot, staging),
        limit=limit,
        key=spec.key,
        refused=meter.refused,
    )


async def grade_run(rubric: Rubric, run: FinishedRun, generate: Generate, earlier: Grading | None = None) -> Grading:
    """The grader's `earlier` verdicts are kept if it would be asked the same again."""
    judge = Judge(rubric.case, rubric.command_keys, rubric.grader_model, rubric.votes, rubric.shows_files)
    return await judge.grade(run, generate, earlier)


def _with_words(snapshot: Snapshot, told: list[Step], staging: Staging) -> Snapshot:
    given = staging.work.input
    skills = tuple(skill.name for skill in given.installed)
    markdown = (file for path, file in staging.work.skill_files.items() if path.endswith(".md"))
    texts = [staging.store.path(str(file.digest)).read_text("utf-8", errors="replace") for file in markdown]
    return snapshot.model_copy(
        update={
            "answer": answer(told, given.artifact),
            "tool_calls": tuple(step for step in told if isinstance(step, ToolCall)),
            "story": Blindfold(skills, texts).story(told, given.artifact),
            "skills": skills,
        }
    )


def _skill_loaded(snapshot: Snapshot, staging: Staging) -> bool:
    given = staging.work.input
    names = [skill.name for skill in given.skills]
    invoked = any(given.arguments_for(skill) is not None for skill in given.skills)
    return bool(given.preloaded) or invoked or any(skill_loaded_by(call, names) for call in snapshot.tool_calls)


async def _run_checks(rubric: Rubric, staging: Staging) -> dict[str, Verdict]:
    checks = {place: check for place, check in enumerate(rubric.case.assertions) if isinstance(check, Command)}
    return {
        rubric.command_keys[place]: await _run_check(check, rubric.command_files[place], staging)
        for place, check in checks.items()
    }


async def _run_check(check: Command, files: Tree, staging: Staging) -> Verdict:
    """A check that cannot run to its end fails, negated or not."""
    try:
        if files and (placed := await staging.workspace.overwrite(staging.entries(files))).exit_code:
            return Verdict(passed=False, evidence=placed.text)
        output = await staging.workspace.run(check.run, staging.work.limits.command_seconds)
    except DiskLimitError as error:
        return Verdict(passed=False, evidence=str(error))
    if output.exit_code is None:
        return Verdict(passed=False, evidence=output.shown(1000))
    return check.verdict(output.exit_code, output.text)
