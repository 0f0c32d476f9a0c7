"""A case while it is being read."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from skill_eval_inspect.checks.assertions import Assertion, Fixture
from skill_eval_inspect.reading import bounds
from skill_eval_inspect.reading.documents import Node
from skill_eval_inspect.reading.notes import Notes
from skill_eval_inspect.records.ids import CaseId
from skill_eval_inspect.suite.cases import Case
from skill_eval_inspect.suite.fixtures import FixtureFinder, ListedFiles, merged

_CHARACTERS_PER_COMMAND = 20_000
"""Linux takes no argument longer than 128 KiB, and quoting can make a character five bytes."""


@dataclass
class Draft:
    """Collects a case's parts and its faults. The suite gives it its final id."""

    node: Node
    finder: FixtureFinder
    position: int
    id: CaseId | None = None
    values: dict[str, Any] = field(default_factory=dict)
    """The fields of `Case` that need no more work."""
    files: list[ListedFiles] = field(default_factory=list)
    inline_files: dict[str, str] = field(default_factory=dict)
    """The text of each file that the suite spells out, by its path in the workspace."""
    setup: list[str] = field(default_factory=list)
    assertions: list[Assertion] = field(default_factory=list)
    read_from: list[Path] = field(default_factory=list)
    notes: Notes = field(default_factory=Notes)
    """A refusal here stops this case alone."""

    def add_files(self, entry: Node, root: Path | None = None) -> None:
        listed = self.finder.entry(entry, root)
        self.files.append(listed)
        self.inline_files.update(listed.rewritten)
        for fixture in listed.fixtures if self.inline_files else ():
            self.inline_files.pop(fixture.to, None)
        if listed.warning:
            self.notes.warn(entry.say(listed.warning))

    def case(self, id: CaseId) -> Case:
        fixtures: tuple[Fixture, ...] = ()
        with self.notes.refusing():
            fixtures = merged(self.files, self.node)
            if len(self.assertions) > bounds.ASSERTIONS_PER_CASE:
                raise self.node.error(f"has more than {bounds.ASSERTIONS_PER_CASE:,} assertions. Split the case.")
        writes = [command for path, text in self.inline_files.items() for command in _writing(path, text)]
        return Case(
            id=id,
            place=self.node.where,
            origin=(self.node.document.file, self.node.path),
            fixtures=fixtures,
            folders=tuple(folder for entry in self.files for folder in entry.folders),
            inline_files=tuple(self.inline_files),
            read_from=tuple(self.read_from),
            setup=(*writes, *self.setup),
            assertions=tuple(self.assertions),
            blocked=" ".join(dict.fromkeys(self.notes.refusals)) or None,
            **{"prompt": ""} | self.values,
        )


def _writing(path: str, text: str) -> list[str]:
    """The shell commands that make a file with this text."""
    target, size = shlex.quote(f"./{path}"), _CHARACTERS_PER_COMMAND
    first, *rest = (shlex.quote(text[start : start + size]) for start in range(0, len(text) or 1, size))
    appends = (f"printf %s {piece} >> {target}" for piece in rest)
    return [f'mkdir -p "$(dirname {target})" && printf %s {first} > {target}', *appends]
