"""A case as a model drafts it, and as it is then written in a suite."""

import json
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from pydantic import BaseModel

from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.documents import Document
from skill_eval_inspect.reading.globs import workspace_path
from skill_eval_inspect.suite.cases import Case
from skill_eval_inspect.suite.dialects.case_reader import CaseReader
from skill_eval_inspect.text.quoting import quoted

_LONGEST_PATH = 200
_VALUE_KEYS = {"contains": "value", "regex": "pattern", "command": "run"}


class DraftedFile(BaseModel):
    path: str
    content: str


class DraftedCheck(BaseModel):
    """One flat shape for every type, which providers' strict schemas accept."""

    type: Literal["file_exists", "file_unchanged", "contains", "regex", "command"]
    text: str
    path: str = ""
    value: str = ""
    negate: bool = False

    @property
    def written(self) -> dict[str, Any]:
        keys: dict[str, Any] = {"text": self.text, "type": self.type}
        if self.path and self.type != "command":
            keys["path"] = self.path
        if self.type in _VALUE_KEYS:
            keys[_VALUE_KEYS[self.type]] = self.value
        if self.negate:
            keys["negate"] = True
        return keys


class DraftedCase(BaseModel):
    name: str
    holds_back: bool = False
    prompt: str
    files: list[DraftedFile] = []
    fixture_script: str = ""
    setup: list[str] = []
    expected_output: str = ""
    checks: list[DraftedCheck] = []
    assertions: list[str] = []
    must_not: list[str] = []

    @property
    def folder_name(self) -> str:
        return re.sub(r"[^a-z0-9]+", "-", self.name.lower()).strip("-")[:60] or "case"

    def written(self, number: int, fixtures: Mapping[str, str]) -> dict[str, Any]:
        """The case in our own suite format. `fixtures` says where each file of its workspace is kept."""
        keys = {
            "id": number,
            "name": self.folder_name,
            "tags": ["model-written", "hold-back"] if self.holds_back else ["model-written"],
            "prompt": self.prompt,
            # Listed one by one, because a listed folder loses what the repository ignores, such as *.log.
            "files": [{"from": source, "to": to} for to, source in fixtures.items()],
            "setup": self.setup,
            "expected_output": self.expected_output,
            "assertions": [*(check.written for check in self.checks), *self.assertions],
            "must_not": self.must_not,
        }
        return {key: value for key, value in keys.items() if value}


def read_drafted(drafted: DraftedCase, config: Config, file: Path, number: int, fixtures: Mapping[str, str]) -> Case:
    """Reads the case as if it were in the suite `file`. Raises InputError for any problem that reading finds."""
    try:
        paths = [PurePosixPath(workspace_path(file.path)) for file in drafted.files]
    except ValueError as error:
        raise InputError(f"A file's path {error}.") from None
    if odd := [path for path in paths if not _can_be_kept(path) or any(path in other.parents for other in paths)]:
        raise InputError(f"{quoted(odd[0])} cannot be the path of a file.")
    if lacking := [c.text for c in drafted.checks if not (c.value if c.type in _VALUE_KEYS else c.path).strip()]:
        raise InputError(f"The check {quoted(lacking[0])} lacks its value or path.")
    node = Document(file, json.dumps(drafted.written(number, fixtures))).parse()
    draft = CaseReader(config.model_copy(update={"suite": file})).read(node, number)
    case = draft.case(number)
    if problems := draft.notes.problems:
        raise InputError(" ".join(problem.message.removeprefix(f"{case.place}: ") for problem in problems))
    return case


def _can_be_kept(path: PurePosixPath) -> bool:
    text = str(path)
    return bool(path.name) and ".git" not in path.parts and text.isprintable() and len(text.encode()) <= _LONGEST_PATH
