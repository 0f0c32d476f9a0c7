"""Readies a run's workspace in the background, so that its start is hidden behind the first model call."""

import asyncio
from collections.abc import Sequence

from inspect_ai.util import suspend_working_limit

from skill_eval_inspect.agents.assignment import AgentInput
from skill_eval_inspect.agents.clis import link_skills
from skill_eval_inspect.agents.mocks import forget_mock_calls
from skill_eval_inspect.errors import DiskLimitError, SetupError
from skill_eval_inspect.grading.capture import ChangeTracker
from skill_eval_inspect.records.snapshot import Tree
from skill_eval_inspect.sandboxes.archive import Entry
from skill_eval_inspect.sandboxes.layout import HOME
from skill_eval_inspect.sandboxes.workspace import Workspace

_GIT_IDENTITY = Entry(
    f"{HOME}/.gitconfig",
    b"[user]\nname = Agent\nemail = agent@example.com\n[init]\ndefaultBranch = main\n[safe]\ndirectory = *\n",
)


class Stage:
    def __init__(
        self,
        workspace: Workspace,
        assignment: AgentInput,
        entries: Sequence[Entry],
        *,
        setup: Sequence[str] = (),
        watch: ChangeTracker | None = None,
        fixtures: Tree | None = None,
    ) -> None:
        self._workspace = workspace
        self._assignment = assignment
        self._entries = entries
        self._setup = setup
        self._watch = watch
        self._fixtures = fixtures or {}
        self._task: asyncio.Task[None] | None = None

    def begin(self) -> asyncio.Task[None]:
        # The task inherits the suspension, so none of its commands counts as the agent's time.
        with suspend_working_limit():
            self._task = self._task or asyncio.create_task(self._prepare())
        return self._task

    async def ready(self) -> None:
        if not (task := self.begin()).done():
            with suspend_working_limit():
                await asyncio.wait([task])
        task.result()

    async def abandon(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.gather(self._task, return_exceptions=True)

    async def _prepare(self) -> None:
        listing = await self._workspace.stage([_GIT_IDENTITY, *self._entries])
        await link_skills(self._assignment, self._workspace)
        for command in self._setup:
            try:
                output = await self._workspace.run(command, self._assignment.command_seconds)
            except DiskLimitError as error:
                raise SetupError(f"The setup command `{command}` failed: {error}") from None
            if output.exit_code != 0:
                raise SetupError(f"The setup command `{command[:200]}` failed: {output.shown(400)}")
        if self._setup:
            # Neither the servers nor the calls of the setup are the agent's.
            await self._workspace.spare_processes()
            await forget_mock_calls(self._workspace)
        if self._watch:
            self._watch.staged(self._fixtures, listing)
            if self._setup or self._watch.behind:
                await self._watch.catch_up()
