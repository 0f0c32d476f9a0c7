"""One run, from staging to its verdicts."""

from inspect_ai.model import ChatMessage
from inspect_ai.util import sample_limits

from skill_eval_inspect.agents.assignment import AgentContext
from skill_eval_inspect.agents.conversation import converse
from skill_eval_inspect.agents.mocks import with_mock_calls
from skill_eval_inspect.agents.transcript import answer, skill_loaded_by, steps
from skill_eval_inspect.checks.assertions import Command
from skill_eval_inspect.engine.logs import Outcome
from skill_eval_inspect.errors import DiskLimitError
from skill_eval_inspect.grading.capture import ChangeTracker
from skill_eval_inspect.grading.judge import Judge
from skill_eval_inspect.grading.story import Blindfold, Step
from skill_eval_inspect.models.calls import Generate
from skill_eval_inspect.records.snapshot import FinishedRun, Snapshot
from skill_eval_inspect.records.steps import ToolCall
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.records.verdicts import Verdict
from skill_eval_inspect.running.keys import command_keys
from skill_eval_inspect.running.script import Script
from skill_eval_inspect.running.stage import Stage
from skill_eval_inspect.sandboxes.layout import WORKSPACE
from skill_eval_inspect.sandboxes.workspace import Workspace


class Attempt:
    def __init__(self, script: Script, workspace: Workspace, store: Store, generate: Generate) -> None:
        self._script = script
        self._workspace = workspace
        self._store = store
        self._generate = generate
        self._watch = ChangeTracker(workspace, store, script.named_paths)
        self.stage = Stage(
            workspace,
            script.assignment,
            script.entries,
            setup=script.case.setup,
            watch=self._watch,
            fixtures=script.fixtures,
        )

    async def solve(self, messages: list[ChatMessage]) -> None:
        self.stage.begin()
        if self._script.case.setup:
            # A setup that fails should cost no model call.
            await self.stage.ready()
        await converse(
            AgentContext(self._script.assignment, self._workspace, self.stage.ready, self._generate), messages
        )

    async def score(self, messages: list[ChatMessage], judge: Judge) -> Outcome:
        """Runs after a limit too, which skips the rest of the solver."""
        seconds, limit = sample_limits().working.usage, None
        await self.stage.ready()
        try:
            left = await self._watch.finish()
        except DiskLimitError:
            left, limit = await self._watch.finish(), "disk"
        told = list(steps(messages))
        if self._script.case.mocks:
            told = await with_mock_calls(told, self._workspace)
        snapshot = self._with_words(left, told).model_copy(update={"commands": await self._run_checks()})
        return Outcome(
            snapshot=snapshot,
            grading=await judge.grade(FinishedRun(snapshot, self._store), self._generate),
            seconds=round(seconds, 3),
            skill_loaded=self._skill_loaded(snapshot),
            limit=limit,
            key=self._script.key,
        )

    def _with_words(self, snapshot: Snapshot, told: list[Step]) -> Snapshot:
        assignment = self._script.assignment
        skills = tuple(skill.name for skill in assignment.installed)
        blindfold = Blindfold(skills, self._script.skill_texts)
        return snapshot.model_copy(
            update={
                "answer": answer(told, assignment.artifact),
                "tool_calls": tuple(step for step in told if isinstance(step, ToolCall)),
                "story": blindfold.story(told, assignment.artifact),
                "skills": skills,
            }
        )

    def _skill_loaded(self, snapshot: Snapshot) -> bool:
        assignment = self._script.assignment
        names = [skill.name for skill in assignment.skills]
        invoked = any(assignment.arguments_for(skill) is not None for skill in assignment.skills)
        return bool(assignment.preloaded) or invoked or any(skill_loaded_by(c, names) for c in snapshot.tool_calls)

    async def _run_checks(self) -> dict[str, Verdict]:
        case, keys = self._script.case, command_keys(self._script.case, self._script.plan.inputs)
        checks = {keys[place]: check for place, check in enumerate(case.assertions) if isinstance(check, Command)}
        return {key: await self._run_check(check) for key, check in checks.items()}

    async def _run_check(self, check: Command) -> Verdict:
        """A check that cannot run to its end fails, negated or not."""
        inputs = self._script.plan.inputs
        try:
            if check.files:
                placed = await self._workspace.overwrite(inputs.entries(inputs.tree(check.files), WORKSPACE))
                if placed.exit_code:
                    return Verdict(passed=False, evidence=placed.text)
            output = await self._workspace.run(check.run, self._script.case.limits.command_seconds)
        except DiskLimitError as error:
            return Verdict(passed=False, evidence=str(error))
        if output.exit_code is None:
            return Verdict(passed=False, evidence=output.shown(1000))
        return check.verdict(output.exit_code, output.text)
