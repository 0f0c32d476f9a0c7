"""Tells suites, trigger queries and results apart, and finds the first two in a skill's folder."""

import os
from pathlib import Path
from typing import Literal

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.suite import dialects
from skill_eval_inspect.suite.documents import SUFFIXES, read_document, snake_case

EVALS = "evals"
CASE_FILES = ("case.yaml", "prompt.md")
"""Either makes its folder a `claude plugin eval` case."""
SIDECAR = ".baseline.json"
_NO_CASES_INSIDE = ("files", "fixtures", "results", "workspace", "mocks", "node_modules")
_CASE_FOLDER_DEPTH = 3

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
    manifest = folder / ".claude-plugin/plugin.json"
    if not manifest.is_file():
        return []
    settings = read_document(manifest)
    declared = settings.value.get("skills") if isinstance(settings.value, dict) else None
    homes = [folder / "skills", *(folder / item.text() for item in settings.child("skills", declared).items())]
    files = (skill_file_in(child) for home in homes for child in (home, *children(home)))
    return list(dict.fromkeys(Path(os.path.normpath(file)) for file in files if file))


def skill_file_in(folder: Path) -> Path | None:
    named = [child for child in children(folder) if child.name.lower() == "skill.md"]
    return named[0] if named else None


def _holds_triggers(suite: Path) -> bool:
    try:
        value = read_document(suite).value
    except InputError:
        return False
    return isinstance(value, dict) and any(snake_case(key) in dialects.TRIGGER_SECTIONS and value[key] for key in value)


def _first(folder: Path, stems: tuple[str, ...]) -> Path | None:
    files = (folder / f"{stem}{suffix}" for stem in stems for suffix in SUFFIXES)
    return next((file for file in files if os.path.lexists(file)), None)


def children(folder: Path) -> list[Path]:
    try:
        return sorted(child for child in folder.iterdir() if not child.name.startswith("."))
    except OSError:
        return []
