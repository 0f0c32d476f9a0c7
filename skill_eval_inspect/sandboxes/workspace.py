"""A run's files and shell, whichever sandbox holds them."""

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from inspect_ai.util import OutputLimitExceededError, SandboxEnvironment

from skill_eval_inspect.records.store import Store
from skill_eval_inspect.sandboxes.archive import Entry
from skill_eval_inspect.sandboxes.layout import HOME, SKILLS, WORKSPACE
from skill_eval_inspect.text.shortening import clip

EMPTY = "empty"
MAX_OUTSIDE = 50
"""The most files that `Workspace.wrote_outside` names."""


class Listed(NamedTuple):
    mode: int
    size: int
    stamp: str
    """Changes whenever the file is written or replaced. It is EMPTY for an empty folder."""


class Fetched(NamedTuple):
    digest: str | None = None
    link: str | None = None


@dataclass(frozen=True)
class Output:
    exit_code: int | None
    """None when the command was cut short, as `text` then explains."""
    text: str

    def shown(self, size: int) -> str:
        """The text cut to `size` characters, with the exit code if the command failed."""
        status = f"\n[Exit code {self.exit_code}.]" if self.exit_code else ""
        return clip(self.text, size) + status


Listing = dict[str, Listed]


class Workspace(ABC):
    """Paths are relative to `root`, and written as `names.readable_name` writes them."""

    root = WORKSPACE
    skills = SKILLS
    home = HOME

    def __init__(self, sandbox: SandboxEnvironment, closed: Sequence[str]) -> None:
        """`closed` has the names of the folders that a listing does not enter."""
        self.sandbox = sandbox
        self.env: dict[str, str] = {}
        self.killed: list[str] = []
        """The commands that were killed at their time limit."""
        self.starved = False
        """Whether an agent's own timer ended a command that was measured to have waited long for a core."""
        self.wrote_outside: tuple[str, ...] = ()
        """Files that the agent wrote outside `root`, as of the listing that stopped its processes."""
        self._closed = closed
        self._shell = "sh"

    @property
    def refused_hosts(self) -> tuple[str, ...]:
        """The `--allow-host` value for each host that the run tried to reach and was refused."""
        return ()

    @abstractmethod
    async def stage(self, entries: Sequence[Entry]) -> Listing:
        """Puts the first files in place."""

    @abstractmethod
    async def overwrite(self, entries: Sequence[Entry]) -> Output:
        """Puts files in place of whatever the agent left at their paths."""

    @abstractmethod
    async def listing(
        self, folder: str = ".", *, closed: Sequence[str] | None = None, stop_processes: bool = False
    ) -> Listing:
        """Lists files, links, empty folders, `.git` folders, and the folders that are closed or too deep to enter.

        `closed` replaces the workspace's own list for this call. `stop_processes` is for the end of a run: it first
        kills what the agent left running, and sets `wrote_outside`.
        """

    @abstractmethod
    async def fetch(self, paths: Sequence[str], store: Store) -> dict[str, Fetched]:
        """Copies files out. A link is reported, never followed, and an unreadable file is left out."""

    async def spare_processes(self) -> None:  # noqa: B027
        """Marks the end of setup: the processes and files that exist now are not counted as the agent's."""

    async def take_core(self) -> None:  # noqa: B027
        """Call before a command. It waits, off the run's clock, while other runs' commands keep every core busy."""

    def release_core(self) -> None:  # noqa: B027
        """Call when that command has ended. A second call does nothing."""

    def killed_by_agent(self, command: str, seconds: float) -> None:
        """Records that an agent's own timer, which counts waiting for a core, ended a command after `seconds`."""
        self.killed.append(command)

    def timed_out_unfairly(self, run_timed_out: bool) -> bool:
        """Whether waiting for a core may have caused a timeout. If so, the run has to be made again, alone."""
        return run_timed_out or bool(self.killed)

    def absolute(self, path: str) -> str:
        return posixpath.join(self.root, self.home + path[1:] if path.startswith("~/") else path)

    async def run(self, command: str, timeout: int) -> Output:
        """Runs a shell command as the agent would."""
        await self.take_core()
        try:
            done = await self.sandbox.exec(
                [self._shell, "-c", f"exec 2>&1; {command}"],
                cwd=self.root,
                env=self.env,
                timeout=timeout,
                timeout_retry=False,
            )
        except TimeoutError as error:
            self.killed.append(command)
            printed = getattr(error, "truncated_output", None) or ""
            return Output(None, f"{printed}\n[Killed after {timeout} s, the limit for one command.]".lstrip())
        except OutputLimitExceededError as error:
            return Output(None, f"{error.truncated_output or ''}\n[Output past {error.limit_str} was dropped.]")
        finally:
            self.release_core()
        return Output(done.returncode, done.stdout + done.stderr)
