"""A workspace in one of our own containers, where the wait for a core can be measured and hosts be allowed."""

import time
from collections.abc import Sequence

from inspect_ai.util import SandboxEnvironment

from skill_eval_inspect.sandboxes.archive import Entry
from skill_eval_inspect.sandboxes.isolated import IsolatedWorkspace
from skill_eval_inspect.sandboxes.network.access import HostAccess
from skill_eval_inspect.sandboxes.providers import ContainerSandbox
from skill_eval_inspect.sandboxes.workspace import Listing

_TOLERATED_WAIT = 0.1
"""The share of an agent's own time limit that a command may lose to waiting before its timeout counts as unfair."""


class ContainerWorkspace(IsolatedWorkspace):
    def __init__(self, sandbox: SandboxEnvironment, closed: Sequence[str]) -> None:
        super().__init__(sandbox, closed)
        provider = sandbox.as_type(ContainerSandbox)
        self._clock = provider.container.clock
        self._access = HostAccess(provider) if provider.spec.hosts else None

    @property
    def refused_hosts(self) -> tuple[str, ...]:
        return tuple(self._access.proxy.refused) if self._access else ()

    async def stage(self, entries: Sequence[Entry]) -> Listing:
        if not self._access:
            return await super().stage(entries)
        # Started first, the proxy is not among the agent's processes, and so is still there for command checks.
        await self._access.open()
        listing = await super().stage(entries)
        self.env |= self._access.variables
        return listing

    async def listing(
        self, folder: str = ".", *, closed: Sequence[str] | None = None, stop_processes: bool = False
    ) -> Listing:
        if stop_processes:
            # A limit can end an agent in the middle of a command, and grading must not keep its core.
            self.release_core()
        return await super().listing(folder, closed=closed, stop_processes=stop_processes)

    async def take_core(self) -> None:
        await self._clock.take_core()

    def release_core(self) -> None:
        self._clock.release_core()

    def killed_by_agent(self, command: str, seconds: float) -> None:
        super().killed_by_agent(command, seconds)
        if self._clock.waited_since(time.monotonic() - seconds) > _TOLERATED_WAIT * seconds:
            self.starved = True

    def timed_out_unfairly(self, run_timed_out: bool) -> bool:
        return self.starved
