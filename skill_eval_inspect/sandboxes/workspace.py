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
        """For a model to read."""
        status = f"\n[Exit code {self.exit_code}.]" if self.exit_code else ""
        return clip(self.text, size) + status


Listing = dict[str, Listed]


class Workspace(ABC):
    """Paths are relative to `root`. Listings show empty folders, and `.git` and `closed` ones but nothing in them."""

    root = WORKSPACE
    skills = SKILLS
    home = HOME

    def __init__(self, sandbox: SandboxEnvironment, closed: Sequence[str]) -> None:
        self.sandbox = sandbox
        self.env: dict[str, str] = {}
        self._closed = closed
        self._shell = "sh"

    @abstractmethod
    async def stage(self, entries: Sequence[Entry]) -> Listing:
        """Puts the first files in place."""

    @abstractmethod
    async def overwrite(self, entries: Sequence[Entry]) -> Output:
        """Puts files in place of whatever the agent left at their paths."""

    @abstractmethod
    async def listing(self, folder: str = ".", *, stop_processes: bool = False) -> Listing: ...

    @abstractmethod
    async def fetch(self, paths: Sequence[str], store: Store) -> dict[str, Fetched]:
        """Copies files out. A link is reported, never followed, and an unreadable file is left out."""

    async def spare_processes(self) -> None:  # noqa: B027
        """Those running now, such as a server that `setup` started, are not the agent's to be killed."""

    def absolute(self, path: str) -> str:
        return posixpath.join(self.root, self.home + path[1:] if path.startswith("~/") else path)

    async def run(self, command: str, timeout: int) -> Output:
        """Runs a shell command as the agent would."""
        try:
            done = await self.sandbox.exec(
                [self._shell, "-c", f"exec 2>&1; {command}"],
                cwd=self.root,
                env=self.env,
                timeout=timeout,
                timeout_retry=False,
            )
        except TimeoutError as error:
            printed = getattr(error, "truncated_output", None) or ""
            return Output(None, f"{printed}\n[Killed after {timeout} s, the limit for one command.]".lstrip())
        except OutputLimitExceededError as error:
            return Output(None, f"{error.truncated_output or ''}\n[Output past {error.limit_str} was dropped.]")
        return Output(done.returncode, done.stdout + done.stderr)
