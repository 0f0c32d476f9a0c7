"""A workspace in one of our own containers, where the wait for a core can be measured."""

import time
from collections.abc import Sequence

from inspect_ai.util import SandboxEnvironment

from skill_eval_inspect.sandboxes.isolated import IsolatedWorkspace
from skill_eval_inspect.sandboxes.providers import ContainerSandbox

_TOLERATED_WAIT = 0.1
"""The share of an agent's own time limit that a command may lose to waiting before its timeout counts as unfair."""


class ContainerWorkspace(IsolatedWorkspace):
    def __init__(self, sandbox: SandboxEnvironment, closed: Sequence[str]) -> None:
        super().__init__(sandbox, closed)
        self._clock = sandbox.as_type(ContainerSandbox).container.clock
        self._killed_unfairly = False

    async def take_core(self) -> None:
        await self._clock.take_core()

    def release_core(self) -> None:
        self._clock.release_core()

    def killed_by_agent(self, command: str, seconds: float) -> None:
        super().killed_by_agent(command, seconds)
        if self._clock.waited_since(time.monotonic() - seconds) > _TOLERATED_WAIT * seconds:
            self._killed_unfairly = True

    def timed_out_unfairly(self, run_timed_out: bool) -> bool:
        return self._killed_unfairly
