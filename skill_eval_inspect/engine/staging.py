"""Copies a run's files in and runs its setup, in the background while the first model call is made."""

import asyncio
from contextlib import AsyncExitStack
from functools import lru_cache
from typing import Self

from inspect_ai.util import suspend_working_limit

from skill_eval_inspect.agents.mocks import forget_mock_calls
from skill_eval_inspect.errors import DiskLimitError, SetupError
from skill_eval_inspect.grading.capture import ChangeTracker
from skill_eval_inspect.plan.specs import AgentWork
from skill_eval_inspect.records.snapshot import DEPENDENCY_FOLDERS, File, Tree
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.sandboxes.archive import Entry, file_entry
from skill_eval_inspect.sandboxes.layout import HOME, SKILLS, WORKSPACE
from skill_eval_inspect.sandboxes.opening import open_workspace
from skill_eval_inspect.sandboxes.workspace import Workspace

SETUP_FAILED = "The setup command"
"""Starts the error of a run whose case's own setup failed."""

_GIT_IDENTITY = Entry(
    f"{HOME}/.gitconfig",
    b"[user]\nname = Agent\nemail = agent@example.com\n[init]\ndefaultBranch = main\n[safe]\ndirectory = *\n",
)


class Staging:
    """One run's workspace, and the task that prepares it."""

    def __init__(self, work: AgentWork, store: Store, workspace: Workspace) -> None:
        self.work = work
        self.store = store
        self.workspace = workspace
        self.tracker = ChangeTracker(workspace, store, work.named_paths)
        self._task: asyncio.Task[None] | None = None

    @classmethod
    async def open(cls, work: AgentWork, store: Store, held: AsyncExitStack, *, defer_container: bool = False) -> Self:
        """Stages nothing yet. Closing `held` cancels whatever is still under way."""
        workspace = await open_workspace(work.sandbox, DEPENDENCY_FOLDERS, held, defer=defer_container)
        staging = cls(work, store, workspace)
        held.push_async_callback(staging._cancel)
        return staging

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

    def entries(self, tree: Tree, folder: str = WORKSPACE) -> list[Entry]:
        """The stored files of `tree`, as they go into `folder` in the sandbox."""
        return [_stored_entry(self.store, f"{folder}/{path}", file) for path, file in tree.items()]

    async def _cancel(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.gather(self._task, return_exceptions=True)

    async def _prepare(self) -> None:
        work, workspace = self.work, self.workspace
        files = *self.entries(work.fixtures), *self.entries(work.skill_files, SKILLS)
        listing = await workspace.stage([_GIT_IDENTITY, *work.other_entries, *files])
        workspace.env |= work.env
        for command in work.setup:
            try:
                output = await workspace.run(command, work.limits.command_seconds)
            except DiskLimitError as error:
                raise SetupError(f"{SETUP_FAILED} `{command}` failed: {error}") from None
            if output.exit_code != 0:
                raise SetupError(f"{SETUP_FAILED} `{command[:200]}` failed: {output.shown(400)}")
        if work.setup:
            # Neither the servers nor the calls of the setup are the agent's.
            await workspace.spare_processes()
            await forget_mock_calls(workspace)
        self.tracker.staged(work.fixtures, listing)
        if work.setup or self.tracker.behind:
            await self.tracker.catch_up()


@lru_cache(maxsize=100_000)
def _stored_entry(store: Store, path: str, file: File) -> Entry:
    """Runs that share a file share its entry, and with that its tar header."""
    return file_entry(path, store.path(str(file.digest)), file)
