"""What a finished run left: enough to score it again with no container."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, model_validator

from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.old_snapshots import steps_of_old_snapshot
from skill_eval_inspect.records.renderings import Rendering
from skill_eval_inspect.records.steps import Step
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.records.verdicts import Verdict

Change = Literal["created", "changed", "deleted"]

DEPENDENCY_FOLDERS = (
    ".git",
    *("node_modules", ".pnpm-store", ".yarn", ".next", ".gradle", ".terraform"),
    *(".venv", "venv", "__pycache__", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache"),
)
"""Folders that tools fill. A snapshot keeps only those of their files that a check looks at."""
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
    """The state of a git repository in the workspace at the end of a run."""

    path: str
    branch: str
    status: str
    new_commits: str


class Snapshot(Frozen):
    """A run's steps and its changes to the workspace. File contents are in the store, under their digests."""

    prompt: str = ""
    """The first message as this arm's agent got it, with all that we added. Older snapshots do not have it."""
    system: str | None = None
    """The digest, in the store, of the system prompt that this arm's agent got."""
    steps: tuple[Step, ...] = ()
    """All that followed the prompt, in order."""
    answer: str = ""
    """What the main agent handed in, or else its last message."""
    renderings: dict[str, Rendering] = {}
    """By path, the pictures of a web page, SVG, PDF or Office file."""
    documents: dict[str, str] = {}
    """By path, the digest of a PDF or Office file's text, with its styles, number formats, charts and values."""
    aborted: str | None = None
    """Why a mocked MCP server ended the run, which fails every assertion."""
    recordings: dict[str, str] = {}
    """By file name, the digest of each answer that a model gave as a mocked MCP server, kept for replay."""
    start: str
    """The digest, in the store, of the tree that the agent was given."""
    changes: dict[str, File | None] = {}
    """None marks a deleted file."""
    closed: tuple[str, ...] = ()
    """The dependency folders that were there, and those too deep to list. Their files are not kept, but for `named`."""
    empty_folders: tuple[str, ...] = ()
    named: tuple[str, ...] = ()
    """The globs of checks, whose matches inside dependency folders were kept."""
    repositories: tuple[Repository, ...] = ()
    commands: dict[str, Verdict] = {}
    """The verdicts of `command` checks, by the key of each."""

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, stored: object) -> object:
        if isinstance(stored, dict) and "tool_calls" in stored:
            return stored | {"steps": steps_of_old_snapshot(stored)}
        return stored

    @property
    def answer_step(self) -> int | None:
        """The number of the main agent's step that holds the answer."""
        numbered = reversed(list(enumerate(self.steps, 1))) if self.answer else ()
        own = ((number, step) for number, step in numbered if step.turn and not step.subagent and step.kind != "user")
        return next((number for number, step in own if self.answer in (step.text, step.argument("content"))), None)

    @property
    def calls(self) -> list[Step]:
        """The calls that the agent and its subagents made, mocked ones included."""
        return [step for step in self.steps if step.is_call and step.turn]


@dataclass(frozen=True)
class FinishedRun:
    """A snapshot with its files' contents, as checks and the grader read it."""

    snapshot: Snapshot
    store: Store

    @property
    def answer(self) -> str:
        return self.snapshot.answer

    @property
    def before(self) -> Tree:
        """The files that the agent was given."""
        return _tree(self.store.path(self.snapshot.start))

    @cached_property
    def after(self) -> Tree:
        """The files at the end of the run."""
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

    @property
    def created(self) -> list[str]:
        return [path for path, change in self.changes.items() if change == "created"]

    @property
    def digests(self) -> set[str]:
        """Everything in the store that the snapshot refers to."""
        snapshot = self.snapshot
        found = [snapshot.start, snapshot.system, *snapshot.documents.values(), *snapshot.recordings.values()]
        found += [file.digest for file in (*self.before.values(), *snapshot.changes.values()) if file]
        for rendering in snapshot.renderings.values():
            found += [rendering.recalculated, *(picture.digest for picture in rendering.pictures)]
        return {digest for digest in found if digest}

    def digest(self, path: str) -> str | None:
        return self.after[path].digest if path in self.after else None

    def read(self, path: str) -> bytes | None:
        """None for a link, or for a file that was not kept or is too large."""
        digest = self.digest(path)
        return self.store.path(digest).read_bytes() if digest and self.after[path].size <= READ_BYTES else None


def in_dependency_folder(path: str) -> bool:
    return any(part in DEPENDENCY_FOLDERS for part in path.split("/")[:-1])


@lru_cache(maxsize=16)
def _tree(path: Path) -> Tree:
    return TREE.validate_json(path.read_bytes())
