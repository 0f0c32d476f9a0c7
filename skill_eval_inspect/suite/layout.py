"""Tells suites, trigger queries and results apart, and finds the first two in a skill's folder."""

import os
import re
from pathlib import Path
from typing import Literal

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.documents import SUFFIXES, read_document, read_text, snake_case
from skill_eval_inspect.reading.walking import children as children
from skill_eval_inspect.skill.plugin import read_plugin
from skill_eval_inspect.skill.skill_file import skill_file_in as skill_file_in
from skill_eval_inspect.suite.dialects import names as dialects

EVALS = "evals"
CASE_FILES = ("case.yaml", "prompt.md")
"""Either makes its folder a `claude plugin eval` case."""
SIDECAR = ".baseline.json"
_NO_CASES_INSIDE = ("files", "fixtures", "results", "workspace", "mocks", "node_modules")
_CASE_FOLDER_DEPTH = 3
_RESULT_MARKS = {
    r"iteration-\d+": (
        *("iteration.json", "iteration.zip", "benchmark.json", "*/eval_metadata.json", "*/*/grading.json"),
        *("*/with_skill", "*/new_skill", "*/without_skill", "*/old_skill"),
    ),
    r"archived-iterations": ("iteration-*", "index.json"),
    r"(?:trigger|tune|draft)-\d+": ("trigger.json", "tune.json", "logs/**/*.eval"),
    r".+-workspace": ("iteration-*/*/eval_metadata.json", "iteration-*/benchmark.json"),
}
"""The name of a folder of results -> files that tell it from a namesake."""
_RESULT_NAME = re.compile("|".join(f"({name})" for name in _RESULT_MARKS))
_VERDICTS = {"assertions", "expectations", "assert", "should_trigger", "should_fire", "should_activate"}
_EVAL_LISTS = {"evals", "eval_cases", "eval_queries", "trigger_tests", "trigger_evals", "trigger_queries"}
_ANSWERS = {*dialects.ASSERTIONS, *dialects.EXPECTED, *dialects.NEGATIVE_ASSERTIONS, *dialects.REQUIRED_TEXTS}

Kind = Literal["cases", "case", "triggers", "results", "other"]


def kind_of(value: object) -> Kind:
    keys = keys_of(value)
    if keys & {*dialects.PROMPT} and not keys & {*dialects.CASE_LISTS}:
        return "results" if keys & {"passed", "pass", "trigger_rate"} else "case"
    lists = [value] if isinstance(value, list) else list(value.values()) if isinstance(value, dict) else []
    entries = [keys_of(item) for items in lists if isinstance(items, list) for item in items]
    prompted = [entry for entry in entries if entry & {*dialects.PROMPT}]
    if (keys - {"runs"}).union(*entries) & {*dialects.RESULT_KEYS} - {"runs"}:
        return "results"
    graded = {*dialects.ASSERTIONS, *dialects.EXPECTED, *dialects.NEGATIVE_ASSERTIONS}
    if prompted and all(entry & {*dialects.SHOULD_TRIGGER} and not entry & graded for entry in prompted):
        return "triggers"
    if prompted or keys & {*dialects.CASE_LISTS}:
        return "cases"
    if keys & {*dialects.TRIGGER_SECTIONS, "should_trigger", *dialects.NEGATIVE_QUERIES}:
        return "triggers"
    return "case" if "assertions" in keys else "other"


def keys_of(value: object) -> set[str]:
    return {snake_case(key) for key in value} if isinstance(value, dict) else set()


def documents_in(folder: Path) -> dict[Path, Kind]:
    """The JSON and YAML files directly in a folder. One that does not parse is known by its name, to be reported."""
    found: dict[Path, Kind] = {}
    for file in children(folder):
        if file.suffix.lower() not in SUFFIXES or not os.path.isfile(file):  # noqa: PTH113
            continue
        if file.name.endswith(SIDECAR) or file.name in ("eval_metadata.json", "benchmark.json", "grading.json"):
            found[file] = "results"
            continue
        try:
            kind = kind_of(read_document(file).value)
            # Queries whose answers are under `expected` look like cases.
            found[file] = "triggers" if kind == "cases" and file.stem in dialects.TRIGGER_FILES else kind
        except InputError:
            name = file.name.lower()
            found[file] = (
                "results" if "result" in name else "triggers" if "trigger" in name or "queries" in name else "cases"
            )
    return found


def case_folders(folder: Path, depth: int = _CASE_FOLDER_DEPTH) -> list[Path]:
    if any(os.path.lexists(folder / name) for name in CASE_FILES):
        return [folder]
    inside = [child for child in children(folder) if child.name not in _NO_CASES_INSIDE] if depth else []
    return [
        found for child in inside if not child.name.startswith("iteration-") for found in case_folders(child, depth - 1)
    ]


def suite_parts(folder: Path) -> list[Path]:
    """The files and case folders that a folder's suite is made of."""
    if (cases := case_folders(folder)) == [folder]:
        return cases
    documents = documents_in(folder) | documents_in(folder / "cases") | documents_in(folder / "scenarios")
    return [file for file, kind in documents.items() if kind in ("cases", "case")] + cases


def trigger_parts(folder: Path) -> list[Path]:
    return [file for file, kind in documents_in(folder).items() if kind == "triggers"]


def is_results(folder: str) -> bool:
    """Whether a folder was written by a run, ours or skill-creator's."""
    if not (named := _RESULT_NAME.fullmatch(folder.rpartition(os.sep)[2])):
        return False
    marks = next(marks for marks, name in zip(_RESULT_MARKS.values(), named.groups(), strict=True) if name)
    return os.path.isdir(folder) and any(any(Path(folder).glob(mark)) for mark in marks)  # noqa: PTH112


def top_level_suites(skill: Path) -> list[Path]:
    """The suites and trigger queries beside a SKILL.md. But for `evals.json`, a file that it names is its data."""
    files = [file for file in children(skill) if file.suffix.lower() in SUFFIXES]
    body = _text(entry) if files and (entry := skill_file_in(skill)) else ""
    return [file for file in files if file.stem == EVALS or (file.name not in body and _is_plainly_a_suite(file))]


def _is_plainly_a_suite(file: Path) -> bool:
    """Stricter than `kind_of`, to which any list of `tests` or of `input`s is one."""
    text = re.sub(r"[-_ \"']", "", _text(file).lower())

    def has(*keys: str) -> bool:
        return any(f"{key.replace('_', '')}:" in text for key in keys)

    # Most data is ruled out without being parsed.
    if not has(*_VERDICTS, *_EVAL_LISTS) and not (has("prompt") and has(*_ANSWERS)):
        return False
    try:
        value = read_document(file).value
    except InputError:
        return has(*dialects.PROMPT) and has(*_VERDICTS)
    if kind_of(value) == "other":
        return False
    keys = keys_of(value)
    lists = value.values() if isinstance(value, dict) else [value]
    entries = [keys, *(keys_of(item) for items in lists if isinstance(items, list) for item in items)]
    return {"should_trigger", "should_not_trigger"} <= keys or any(
        entry & {*dialects.PROMPT}
        and (entry & _VERDICTS or keys & _EVAL_LISTS or ("prompt" in entry and entry & _ANSWERS))
        for entry in entries
    )


def _text(file: Path) -> str:
    try:
        return read_text(file)
    except InputError:
        return ""


def find_suite(skill: Path) -> Path | None:
    evals = skill / EVALS
    if named := _first(evals, ("evals",)) or _first(skill, ("evals",)):
        return named
    parts = suite_parts(evals)
    return parts[0] if len(parts) == 1 and parts[0].is_file() else evals if parts else None


def find_triggers(skill: Path, suite: Path | None) -> Path | None:
    folders = [skill / EVALS]
    if suite and suite.is_file() and suite.parent.name == EVALS:
        folders.insert(0, suite.parent)
    for folder in folders:
        if named := _first(folder, dialects.TRIGGER_FILES):
            return named
    if suite and suite.is_file() and _holds_triggers(suite):
        return suite
    parts = trigger_parts(folders[0])
    return parts[0] if len(parts) == 1 else folders[0] if parts else None


def plugin_skills(folder: Path) -> list[Path]:
    """The SKILL.md files of a Claude Code plugin; none if the folder is not one."""
    return list(plugin.skill_files) if (plugin := read_plugin(folder)) else []


def _holds_triggers(suite: Path) -> bool:
    try:
        value = read_document(suite).value
    except InputError:
        return False
    return isinstance(value, dict) and any(snake_case(key) in dialects.TRIGGER_SECTIONS and value[key] for key in value)


def _first(folder: Path, stems: tuple[str, ...]) -> Path | None:
    files = (folder / f"{stem}{suffix}" for stem in stems for suffix in SUFFIXES)
    return next((file for file in files if os.path.lexists(file)), None)
