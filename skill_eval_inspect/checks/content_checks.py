"""The checks on what a file, the answer or another text of the run says."""

import hashlib
import json
import re
from abc import abstractmethod
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from skill_eval_inspect.checks.assertions import Check, Fixture, NothingToCheckError
from skill_eval_inspect.checks.file_checks import files_to_check
from skill_eval_inspect.checks.paths import Glob
from skill_eval_inspect.checks.targets import TITLES, Target, excerpts
from skill_eval_inspect.documents.reading import is_document, read_document
from skill_eval_inspect.reading.patterns import Pattern, find
from skill_eval_inspect.records.snapshot import FinishedRun
from skill_eval_inspect.records.verdicts import Verdict
from skill_eval_inspect.text.counting import listing, times
from skill_eval_inspect.text.quoting import quoted


class ContentCheck(Check):
    """Reads the files that match `path`, or else the `target`."""

    path: Glob | None = None
    target: Target = "answer"
    """What is read without a `path`: the answer, all the agent's messages, the trace of its messages and calls, the
    names of new files, or the mocked calls."""
    turn: PositiveInt | None = None
    """Reads only this turn of the conversation. The task is turn 1."""
    quantifier: ClassVar[Literal["any", "every"]] = "any"
    """How many of several files must pass."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.turn and (self.path or self.target == "files"):
            raise ValueError('has a "turn", but files are read only at the end of the run. Remove the "turn"')
        if self.path and self.target not in ("answer", "files"):
            raise ValueError('has both a "path" and a "target". Keep the one that it should read')
        return self

    @abstractmethod
    def examine(self, text: str) -> Verdict:
        """The verdict on one text. Its evidence follows the text's name, as in "a.txt is empty"."""

    def occurs_in(self, text: str) -> bool:
        """Whether what the check looks for is in this part of the text."""
        return True

    @property
    def glob(self) -> str | None:
        return self.path

    @property
    def subject(self) -> str:
        return self.path or self._title[0].upper() + self._title[1:]

    @property
    def _title(self) -> str:
        return TITLES[self.target] + (f" in turn {self.turn}" if self.turn else "")

    def observe(self, run: FinishedRun) -> Verdict:
        return self._observe_files(run, self.path) if self.path else self._observe_target(run)

    def examine_file(self, run: FinishedRun, path: str) -> Verdict:
        if (content := run.read(path)) is None:
            raise NothingToCheckError(f"{path} is a link, is too large, or could not be copied out")
        if not is_document(path):
            return self.examine(content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n"))
        if (document := read_document(run, path)) is None:
            raise NothingToCheckError(f"{path} could not be opened as a {path.rpartition('.')[2]} file")
        return self.examine_document(document.plain)

    def examine_document(self, text: str) -> Verdict:
        return self.examine(text)

    def _observe_target(self, run: FinishedRun) -> Verdict:
        pieces = excerpts(run, self.target, self.turn)
        if self.target == "trace" and not self.occurs_in("\n".join(piece.text for piece in pieces)):
            pieces = excerpts(run, self.target, self.turn, as_json=True)
        found = self.examine("\n".join(piece.text for piece in pieces))
        step = next((piece.step for piece in pieces if len(pieces) == 1 or self.occurs_in(piece.text)), None)
        return Verdict(passed=found.passed, evidence=f"{self._title} {found.evidence}", step=step)

    def _observe_files(self, run: FinishedRun, glob: str) -> Verdict:
        decisive, seen, unreadable = self.quantifier == "any", [], None
        paths = files_to_check(glob, run.paths)
        for path in paths:
            try:
                found = self.examine_file(run, path)
            except NothingToCheckError as reason:
                unreadable = reason
                continue
            if found.passed == decisive:
                return Verdict(passed=decisive, evidence=f"{path} {found.evidence}", file=path)
            seen.append(f"{path} {found.evidence}")
        if unreadable:
            raise unreadable
        return Verdict(passed=not decisive, evidence=listing(seen, 3), file=paths[0])


class Contains(ContentCheck):
    """Passes when the text holds `value`."""

    type: Literal["contains"] = "contains"
    value: str = Field(min_length=1)
    ignore_case: bool = False

    def wording(self) -> tuple[str, str]:
        return f"{self.subject} contains {quoted(self.value)}", f"{self.subject} does not contain {quoted(self.value)}"

    def occurs_in(self, text: str) -> bool:
        return bool(self.examine(text).passed)

    def examine(self, text: str) -> Verdict:
        return self._search(re.escape(self.value), text)

    def examine_document(self, text: str) -> Verdict:
        """A document's lines end where its page does, so any white space stands for any other."""
        return self._search(r"\s+".join(map(re.escape, re.split(r"\s+", self.value))), text)

    def _search(self, pattern: str, text: str) -> Verdict:
        if found := re.search(pattern, text, re.IGNORECASE if self.ignore_case else 0):
            return Verdict(passed=True, evidence=_in_context(text, *found.span()))
        return Verdict(passed=False, evidence=f"does not contain {quoted(self.value)}; {_opening(text)}")


class Regex(ContentCheck):
    """Passes when `pattern` matches anywhere in the text."""

    type: Literal["regex"] = "regex"
    pattern: Pattern
    count: NonNegativeInt | None = None
    """Asks for exactly this many matches."""

    def wording(self) -> tuple[str, str]:
        what = f"/{self.pattern}/" if self.count is None else f"/{self.pattern}/ exactly {times(self.count)}"
        return f"{self.subject} matches {what}", f"{self.subject} does not match {what}"

    def occurs_in(self, text: str) -> bool:
        return bool(find(self.pattern, text))

    def examine(self, text: str) -> Verdict:
        if self.count is not None:
            count = len(find(self.pattern, text, None))
            return Verdict(passed=count == self.count, evidence=f"matches {times(count)}")
        if found := find(self.pattern, text):
            return Verdict(passed=True, evidence=_in_context(text, *found[0]))
        return Verdict(passed=False, evidence=f"does not match /{self.pattern}/; {_opening(text)}")


class FileEquals(ContentCheck):
    """Passes when the content is `expected`: a file of the suite, byte for byte, or else literal text."""

    type: Literal["file_equals"] = "file_equals"
    expected: str
    expected_file: SkipJsonSchema[Fixture | None] = None
    """The file that `expected` names, if it names one."""
    quantifier = "every"

    def wording(self) -> tuple[str, str]:
        what = self.expected_file.to if self.expected_file else quoted(self.expected)
        return f"{self.subject} equals {what}", f"{self.subject} differs from {what}"

    def examine_file(self, run: FinishedRun, path: str) -> Verdict:
        if not self.expected_file:
            return super().examine_file(run, path)
        if (digest := run.digest(path)) is None:
            raise NothingToCheckError(f"{path} is a link, or too large to compare")
        with self.expected_file.source.open("rb") as file:
            same = hashlib.file_digest(file, "sha256").hexdigest() == digest
        return Verdict(passed=same, evidence=f"{'equals' if same else 'differs from'} {self.expected_file.to}")

    def examine(self, text: str) -> Verdict:
        expected = self.expected_file.source.read_text("utf-8-sig", "replace") if self.expected_file else self.expected
        same = text.rstrip("\n") == expected.rstrip("\n")
        return Verdict(passed=same, evidence="is as expected" if same else f"is {quoted(text, 200)}")


class JsonSchema(ContentCheck):
    """Passes when the text is JSON that fits `schema`. An answer may hold it in one fenced block."""

    type: Literal["json_schema"] = "json_schema"
    definition: dict[str, Any] = Field(alias="schema")
    quantifier = "every"

    @field_validator("definition")
    @classmethod
    def _usable(cls, schema: dict[str, Any]) -> dict[str, Any]:
        from skill_eval_inspect.checks.json_schemas import require_usable

        plain: dict[str, Any] = json.loads(json.dumps(schema))
        require_usable(plain)
        return plain

    def wording(self) -> tuple[str, str]:
        return f"{self.subject} fits the JSON Schema", f"{self.subject} does not fit the JSON Schema"

    def examine(self, text: str) -> Verdict:
        from skill_eval_inspect.checks.json_schemas import violation

        fenced = [] if self.path else re.split(r"(?m)^[ \t]*```.*$", text)
        try:
            value = json.loads(fenced[1] if len(fenced) == 3 else text, parse_constant=int)
        except (ValueError, RecursionError) as error:
            return Verdict(passed=False, evidence=f"is not JSON: {error}")
        try:
            fault = violation(self.definition, value)
        except ValueError as reason:
            raise NothingToCheckError(str(reason)) from None
        return Verdict(passed=fault is None, evidence=f"does not fit: {fault}" if fault else "fits the schema")


def _in_context(text: str, start: int, end: int) -> str:
    return f"has {quoted(text[max(0, start - 30) : end + 30].strip(), 200)}"


def _opening(text: str) -> str:
    return f"it reads {quoted(text.strip(), 160)}" if text.strip() else "it is empty"
