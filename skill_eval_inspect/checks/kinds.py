"""The deterministic checks. Each is data and one method."""

import hashlib
import json
import re
from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field, NonNegativeInt, field_validator
from pydantic.json_schema import SkipJsonSchema

from skill_eval_inspect.checks.assertions import Check, Command, Fixture
from skill_eval_inspect.checks.observation import Finding, Observation, Undecided
from skill_eval_inspect.checks.tool_checks import ToolOrder, ToolUsed
from skill_eval_inspect.checks.tools import spellings
from skill_eval_inspect.reading.globs import is_glob, matching, workspace_path
from skill_eval_inspect.reading.patterns import Pattern, find
from skill_eval_inspect.records.snapshot import FinishedRun
from skill_eval_inspect.text.counting import listing, times
from skill_eval_inspect.text.quoting import quoted

__all__ = [
    "CHECKS",
    "Contains",
    "FileEquals",
    "FileExists",
    "FileUnchanged",
    "JsonSchema",
    "Regex",
    "ToolOrder",
    "ToolUsed",
    "matching",
]

Glob = Annotated[str, AfterValidator(workspace_path)]


class FileExists(Observation):
    """Passes when a file that matches `path` is there at the end."""

    type: Literal["file_exists"] = "file_exists"
    path: Glob
    created: bool = False
    """Counts only files that the agent made."""

    @property
    def named_paths(self) -> tuple[str, ...]:
        return (self.path,)

    def wording(self) -> tuple[str, str]:
        if self.created:
            return f"{self.path} is created", f"{self.path} is not created"
        return f"{self.path} exists", f"{self.path} does not exist"

    def observe(self, run: FinishedRun) -> Finding:
        found = matching(self.path, _created(run) if self.created else run.paths)
        if not (found or self.created or is_glob(self.path)):
            inside = (f"{folder}/." for folder in run.empty_folders)
            found = [path.removesuffix(".") for path in matching(self.path, inside)]
        return bool(found), listing(found) or f"{'no new file' if self.created else 'nothing'} matches {self.path}"


class FileUnchanged(Observation):
    """Passes when nothing that matches `path` was created, changed or deleted."""

    type: Literal["file_unchanged"] = "file_unchanged"
    path: Glob

    @property
    def named_paths(self) -> tuple[str, ...]:
        return (self.path,)

    def wording(self) -> tuple[str, str]:
        return f"{self.path} is unchanged", f"{self.path} is changed"

    def observe(self, run: FinishedRun) -> Finding:
        changes = run.changes
        if touched := matching(self.path, sorted(changes)):
            return False, listing(f"{path} was {changes[path]}" for path in touched)
        return True, f"unchanged: {listing(_files(self.path, run))}"


class ContentCheck(Observation):
    """Reads the files that match `path`, or else the final answer."""

    path: Glob | None = None
    quantifier: ClassVar[Literal["any", "every"]] = "any"
    """How many of several files must pass."""

    @abstractmethod
    def examine(self, text: str) -> Finding: ...

    @property
    def named_paths(self) -> tuple[str, ...]:
        return (self.path,) if self.path else ()

    @property
    def subject(self) -> str:
        return self.path or "The answer"

    def examine_file(self, run: FinishedRun, path: str) -> Finding:
        if (content := run.read(path)) is None:
            raise Undecided(f"{path} is a link, is too large, or could not be copied out")
        return self.examine(content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n"))

    def observe(self, run: FinishedRun) -> Finding:
        if not self.path:
            holds, evidence = self.examine(run.answer)
            return holds, f"the answer {evidence}"
        decisive, seen, undecided = self.quantifier == "any", [], None
        for path in _files(self.path, run):
            try:
                holds, evidence = self.examine_file(run, path)
            except Undecided as reason:
                undecided = reason
                continue
            if holds == decisive:
                return holds, f"{path} {evidence}"
            seen.append(f"{path} {evidence}")
        if undecided:
            raise undecided
        return not decisive, listing(seen, 3)


class Contains(ContentCheck):
    """Passes when the text holds `value`."""

    type: Literal["contains"] = "contains"
    value: str = Field(min_length=1)
    ignore_case: bool = False

    def wording(self) -> tuple[str, str]:
        return f"{self.subject} contains {quoted(self.value)}", f"{self.subject} does not contain {quoted(self.value)}"

    def examine(self, text: str) -> Finding:
        if found := re.search(re.escape(self.value), text, re.IGNORECASE if self.ignore_case else 0):
            return True, _in_context(text, *found.span())
        return False, f"does not contain {quoted(self.value)}; {_opening(text)}"


class Regex(ContentCheck):
    """Passes when `pattern` matches anywhere in the text."""

    type: Literal["regex"] = "regex"
    pattern: Pattern
    count: NonNegativeInt | None = None
    """Asks for exactly this many matches."""
    target: Literal["answer", "files", "trace"] = "answer"
    """What is read without a `path`: the answer, the names of new files, or the tool calls and the answer."""

    @property
    def subject(self) -> str:
        return (
            self.path or {"answer": "The answer", "files": "The list of new files", "trace": "The trace"}[self.target]
        )

    def wording(self) -> tuple[str, str]:
        what = f"/{self.pattern}/" if self.count is None else f"/{self.pattern}/ exactly {times(self.count)}"
        return f"{self.subject} matches {what}", f"{self.subject} does not match {what}"

    def observe(self, run: FinishedRun) -> Finding:
        if self.path or self.target == "answer":
            return super().observe(run)
        calls = (f"{call.tool} {spellings(call.input)[-1]}\n{call.output}" for call in run.tool_calls)
        holds, evidence = self.examine("\n".join(_created(run) if self.target == "files" else [*calls, run.answer]))
        return holds, f"{self.subject.lower()} {evidence}"

    def examine(self, text: str) -> Finding:
        if self.count is not None:
            count = len(find(self.pattern, text, None))
            return count == self.count, f"matches {times(count)}"
        if found := find(self.pattern, text):
            return True, _in_context(text, *found[0])
        return False, f"does not match /{self.pattern}/; {_opening(text)}"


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

    def examine_file(self, run: FinishedRun, path: str) -> Finding:
        if not self.expected_file:
            return super().examine_file(run, path)
        if (digest := run.digest(path)) is None:
            raise Undecided(f"{path} is a link, or too large to compare")
        with self.expected_file.source.open("rb") as file:
            same = hashlib.file_digest(file, "sha256").hexdigest() == digest
        return same, f"{'equals' if same else 'differs from'} {self.expected_file.to}"

    def examine(self, text: str) -> Finding:
        expected = self.expected_file.source.read_text("utf-8-sig", "replace") if self.expected_file else self.expected
        same = text.rstrip("\n") == expected.rstrip("\n")
        return same, "is as expected" if same else f"is {quoted(text, 200)}"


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

    def examine(self, text: str) -> Finding:
        from skill_eval_inspect.checks.json_schemas import violation

        fenced = [] if self.path else re.split(r"(?m)^[ \t]*```.*$", text)
        try:
            value = json.loads(fenced[1] if len(fenced) == 3 else text, parse_constant=int)
        except (ValueError, RecursionError) as error:
            return False, f"is not JSON: {error}"
        try:
            fault = violation(self.definition, value)
        except ValueError as reason:
            raise Undecided(str(reason)) from None
        return fault is None, f"does not fit: {fault}" if fault else "fits the schema"


CHECKS: dict[str, type[Check | Command]] = {
    "file_exists": FileExists,
    "file_unchanged": FileUnchanged,
    "file_equals": FileEquals,
    "contains": Contains,
    "regex": Regex,
    "json_schema": JsonSchema,
    "command": Command,
    "tool_used": ToolUsed,
    "tool_order": ToolOrder,
}


def _in_context(text: str, start: int, end: int) -> str:
    return f"has {quoted(text[max(0, start - 30) : end + 30].strip(), 200)}"


def _opening(text: str) -> str:
    return f"it reads {quoted(text.strip(), 160)}" if text.strip() else "it is empty"


def _files(glob: str, run: FinishedRun) -> list[str]:
    if found := matching(glob, run.paths):
        return found
    raise Undecided(f"nothing matches {glob}")


def _created(run: FinishedRun) -> list[str]:
    return sorted(path for path, change in run.changes.items() if change == "created")
