"""Ends the run of an eval: takes its snapshot, runs its command checks, and grades it."""

from collections.abc import Sequence

from inspect_ai.model import ChatMessage
from inspect_ai.util import sample_limits

from skill_eval_inspect.agents.assignment import AgentContext, AgentInput
from skill_eval_inspect.agents.mocks import read_mock_log, with_mock_calls
from skill_eval_inspect.agents.transcript import answer_in, loaded_skills, opening_of, steps_of
from skill_eval_inspect.checks.assertions import Command
from skill_eval_inspect.engine.staging import Staging
from skill_eval_inspect.errors import DiskLimitError
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.grading.masking import with_passages
from skill_eval_inspect.grading.previews import with_previews
from skill_eval_inspect.grading.rubric import Rubric
from skill_eval_inspect.grading.scoring import grade_run
from skill_eval_inspect.grading.symptoms import ended_on_question, misplaced_files, obstacles
from skill_eval_inspect.mcp_mocks.answering import MockCall
from skill_eval_inspect.mcp_mocks.record import with_server_calls
from skill_eval_inspect.models.meter import Meter
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.records.snapshot import FinishedRun, Snapshot, Tree
from skill_eval_inspect.records.verdicts import Grading, Verdict
from skill_eval_inspect.rendering.renderer import Renderer
from skill_eval_inspect.text.shortening import shorten


class EvalOutcome(Frozen):
    """What a run's Inspect score carries as its metadata, from which its record is made."""

    snapshot: Snapshot
    grading: Grading
    seconds: float
    skill_loaded: bool | None
    limit: str | None
    key: str | None
    refused: bool = False
    killed_commands: tuple[str, ...] = ()
    wrote_outside: tuple[str, ...] = ()
    refused_hosts: tuple[str, ...] = ()
    plugin_faults: tuple[str, ...] = ()

    def added_to(self, record: RunRecord) -> RunRecord:
        """A question or a misplaced file is marked only on a run that lost something by it."""
        calls, lost = self.snapshot.calls, self.grading.pass_rate != 1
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
                "ended_on_question": lost and ended_on_question(self.snapshot),
                "wrote_outside": self.wrote_outside if lost else (),
                "killed_commands": self.killed_commands,
                "obstacles": obstacles(calls, self.refused_hosts, self.plugin_faults),
            }
        )


async def finish_run(
    key: str | None,
    rubric: Rubric,
    staging: Staging,
    messages: list[ChatMessage],
    meter: Meter,
    *,
    renderer: Renderer | None,
    context: AgentContext | None,
) -> EvalOutcome:
    """Runs after a limit too, which skips the rest of the solver."""
    seconds, limit, workspace = sample_limits().working.usage, None, staging.workspace
    await staging.ready()
    try:
        snapshot = await staging.tracker.finish()
    except DiskLimitError:
        snapshot, limit = await staging.tracker.finish(), "disk"
    mcp_mocks = context.mcp_mocks if context and context.assignment.mcp_servers else None
    snapshot = await _with_conversation(snapshot, messages, rubric, staging, mcp_mocks.calls if mcp_mocks else ())
    snapshot = snapshot.model_copy(update={"commands": await _run_checks(rubric, staging)})
    if mcp_mocks:
        recordings = {path: staging.store.add(text.encode()) for path, text in mcp_mocks.recordings.items()}
        snapshot = snapshot.model_copy(update={"aborted": mcp_mocks.aborted, "recordings": recordings})
    snapshot = await with_previews(FinishedRun(snapshot, staging.store), renderer, "\n".join(rubric.claims))
    return EvalOutcome(
        snapshot=snapshot,
        refused=meter.refused,
        grading=await grade_run(rubric, FinishedRun(snapshot, staging.store), meter),
        seconds=round(seconds, 3),
        skill_loaded=_skill_loaded(staging.work.input, messages),
        limit=limit,
        key=key,
        killed_commands=tuple(shorten(command, 200) for command in workspace.killed),
        refused_hosts=workspace.refused_hosts,
        plugin_faults=tuple(dict.fromkeys(context.plugin_faults if context else ())),
        wrote_outside=misplaced_files(workspace.wrote_outside, snapshot, rubric.case),
    )


async def _with_conversation(
    snapshot: Snapshot, messages: list[ChatMessage], rubric: Rubric, staging: Staging, served: Sequence[MockCall]
) -> Snapshot:
    given, store = staging.work.input, staging.store
    steps = with_server_calls(steps_of(messages), served)
    if rubric.case.mocks:
        steps = with_mock_calls(steps, await read_mock_log(staging.workspace))
    system, prompt = opening_of(messages)
    return snapshot.model_copy(
        update={
            "prompt": prompt,
            "system": store.add(system.encode()) if system else None,
            "steps": with_passages(steps, [staging.work.skill_files, *rubric.masked_skills], store),
            "answer": answer_in(steps, given.artifact),
        }
    )


def _skill_loaded(given: AgentInput, messages: list[ChatMessage]) -> bool | None:
    """None for a plugin that has no skill."""
    if given.plugin and not given.skills:
        return None
    said = [given.prompt, *filter(None, ((message.metadata or {}).get("follow_up") for message in messages))]
    if given.preloaded or any(given.arguments_for(skill, text) is not None for skill in given.skills for text in said):
        return True
    loaded = loaded_skills(messages, given.installed) if given.skills else []
    return any(skill.name in loaded for skill in given.skills)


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
