"""What a finished run left: enough to score it again with no container."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter, model_validator

from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.renderings import Rendering
from skill_eval_inspect.records.steps import Passage, Step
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
    tool_calls: tuple[Step, ...] = ()
    story: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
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

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, stored: object) -> object:
        if isinstance(stored, dict) and "tool_calls" in stored and not stored.get("steps"):
            return stored | {"steps": steps_of_old_snapshot(stored)}
        return stored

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
    def tool_calls(self) -> tuple[Step, ...]:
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

    @property
    def digests(self) -> set[str]:
        """Everything in the store that the snapshot refers to."""
        snapshot = self.snapshot
        found = [snapshot.start, snapshot.system, *snapshot.documents.values()]
        found += [file.digest for file in (*self.before.values(), *snapshot.changes.values()) if file]
        for rendering in snapshot.renderings.values():
            found += [rendering.recalculated, *(picture.digest for picture in rendering.pictures)]
        return {digest for digest in found if digest}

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


class _OldCall(BaseModel):
    tool: str
    input: str
    output: str = ""
    failed: bool = False


class _OldSnapshot(BaseModel):
    answer: str = ""
    tool_calls: list[_OldCall] = []
    story: list[str] = []
    """Messages between turns, among shortened copies of most of the calls."""
    skills: list[str] = []


def steps_of_old_snapshot(stored: dict[str, Any]) -> list[Step]:
    """Every call and the answer, with the messages of earlier turns put back between them."""
    old = _OldSnapshot.model_validate(stored)
    waiting = [_call(call, old.skills) for call in old.tool_calls]
    steps: list[Step] = []
    for line in old.story:
        speaker, _, text = line.partition(" said: ")
        if speaker in ("user", "agent"):
            steps.append(Step(kind="user" if speaker == "user" else "agent", text=text))
            continue
        told = (n for n, call in enumerate(waiting, 1) if line.startswith(f"{call.tool} ") and not call.passages)
        taken = next(told, 0)
        steps += waiting[:taken]
        del waiting[:taken]
    steps += waiting
    if old.answer:
        steps.append(Step(kind="agent", text=old.answer))
    turn = 1
    return [step.model_copy(update={"turn": (turn := turn + (step.kind == "user"))}) for step in steps]


def _call(old: _OldCall, skills: list[str]) -> Step:
    """The skill's text was not stored, so only a call that did nothing but read it can have its result masked."""
    step = Step(kind="call" if old.input.startswith("{") else "mock", **old.model_dump())
    read = re.fullmatch(r"(?:cat )?\S*skills/(([^/\s]+)/\S+\.md)", step.path or step.command)
    if step.failed:
        return step
    if step.tool == "skill":
        file = f"{step.argument('skill', 'name')}/SKILL.md"
    elif read and read[2] in skills:
        file = read[1]
    else:
        return step
    return step.model_copy(update={"passages": (Passage(0, len(step.output), file),)})
