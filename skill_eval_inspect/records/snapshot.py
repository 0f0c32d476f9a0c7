"""What a finished run left: enough to score it again with no container."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.steps import ToolCall
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.records.verdicts import Verdict

Change = Literal["created", "changed", "deleted"]

DEPENDENCY_FOLDERS = (
    *("node_modules", ".pnpm-store", ".yarn", ".next", ".gradle", ".terraform"),
    *(".venv", "venv", "__pycache__", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache"),
)
READ_BYTES = 64 << 20
"""The largest file that a content check reads."""


@dataclass(frozen=True, slots=True)
class File:
    digest: str | None
    """None for a link, or for a file that was too large or unreadable."""
    size: int = 0
    executable: bool = False
    link: str | None = None


Tree = dict[str, File]
TREE = TypeAdapter(Tree)


class Repository(Frozen):
    path: str
    branch: str
    status: str
    new_commits: str


class Snapshot(Frozen):
    answer: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    story: tuple[str, ...] = ()
    """The conversation and tool calls as the grader sees them, with no trace of the skill."""
    skills: tuple[str, ...] = ()
    """The names of those that were staged, whose paths the grader is not shown."""
    start: str
    """The digest, in the store, of the tree that the agent was given."""
    changes: dict[str, File | None] = {}
    """None marks a deleted file."""
    closed: tuple[str, ...] = ()
    """Dependency folders that were there but were not looked into."""
    empty_folders: tuple[str, ...] = ()
    named: tuple[str, ...] = ()
    """Globs inside dependency folders that were kept because a check names them."""
    repositories: tuple[Repository, ...] = ()
    commands: dict[str, Verdict] = {}
    """The verdicts of `command` checks, by the key of each."""


@dataclass(frozen=True)
class FinishedRun:
    """A snapshot with its files' contents, as checks and the grader read it."""

    snapshot: Snapshot
    store: Store

    @property
    def answer(self) -> str:
        return self.snapshot.answer

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        return self.snapshot.tool_calls

    @property
    def empty_folders(self) -> tuple[str, ...]:
        return self.snapshot.empty_folders

    @property
    def before(self) -> Tree:
        return _tree(self.store.path(self.snapshot.start))

    @cached_property
    def after(self) -> Tree:
        return {path: file for path, file in (self.before | self.snapshot.changes).items() if file}

    @cached_property
    def paths(self) -> list[str]:
        return sorted(self.after)

    @cached_property
    def changes(self) -> dict[str, Change]:
        return {
            path: "deleted" if file is None else "changed" if path in self.before else "created"
            for path, file in sorted(self.snapshot.changes.items())
        }

    def digest(self, path: str) -> str | None:
        return self.after[path].digest if path in self.after else None

    def read(self, path: str) -> bytes | None:
        digest = self.digest(path)
        return self.store.path(digest).read_bytes() if digest and self.after[path].size <= READ_BYTES else None


def in_dependency_folder(path: str) -> bool:
    return any(part in DEPENDENCY_FOLDERS for part in path.split("/")[:-1])


@lru_cache(maxsize=16)
def _tree(path: Path) -> Tree:
    return TREE.validate_json(path.read_bytes())
