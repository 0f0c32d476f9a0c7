"""Where suites, trigger queries and results lie in a skill's folder."""

import os
import re
from pathlib import Path

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.documents import SUFFIXES, read_document
from skill_eval_inspect.reading.walking import children
from skill_eval_inspect.skill.plugin import read_plugin
from skill_eval_inspect.suite.dialects import names as dialects
from skill_eval_inspect.suite.kinds import Kind, expects_activation, has_trigger_section, kind_of

EVALS = "evals"
CASE_FILES = ("case.yaml", "prompt.md")
"""Either makes its folder a `claude plugin eval` case."""
SOLUTION_FILE = "solution.yaml"
"""Holds such a case's `solution`, since Claude Code refuses a key that it does not know."""
SIDECAR = ".baseline.json"
_NO_CASES_INSIDE = ("files", "fixtures", "results", "workspace", "mocks", "drafts", "solutions", "node_modules")
_CASE_FOLDER_DEPTH = 3
_RESULT_MARKS = {
    r"iteration-\d+": (
        *("iteration.json", "iteration.zip", "benchmark.json", "*/eval_metadata.json", "*/*/grading.json"),
        *("*/with_skill", "*/new_skill", "*/without_skill", "*/old_skill"),
    ),
    r"archived-iterations": ("iteration-*", "index.json"),
    r"(?:trigger|tune|draft|audit|compare)-\d+": (
        "trigger.json",
        "tune.json",
        "audit.json",
        "compare.json",
        "logs/**/*.eval",
    ),
    r".+-workspace": ("iteration-*/*/eval_metadata.json", "iteration-*/benchmark.json"),
}
"""The name of a folder of results -> files that show it to be one, since other folders may have that name."""
_RESULT_NAME = re.compile("|".join(f"({name})" for name in _RESULT_MARKS))


def documents_in(folder: Path) -> dict[Path, Kind]:
    """The kind of each JSON and YAML file in a folder. For one that does not parse, the file's name decides."""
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


def evals_folder(folder: Path) -> Path:
    """`evals/`, or the folder that a plugin's manifest names in its place."""
    return plugin.evals if (plugin := read_plugin(folder)) else folder / EVALS


def suites_beside(skill: Path) -> list[Path]:
    """The files outside `evals/` in which a skill's suite is looked for."""
    files = (skill / f"{stem}{suffix}" for stem in (EVALS, "tests/eval") for suffix in SUFFIXES)
    return [file for file in files if os.path.lexists(file)]


def find_suite(folder: Path) -> Path | None:
    """The suite that a skill or plugin keeps in one of the usual places."""
    evals = evals_folder(folder)
    beside = suites_beside(folder)
    if named := _first(evals, (EVALS,)) or next((file for file in beside if file.parent == folder), None):
        return named
    if not (parts := suite_parts(evals)):
        return beside[0] if beside else None
    return parts[0] if len(parts) == 1 and parts[0].is_file() else evals


def find_triggers(folder: Path, suite: Path | None) -> Path | None:
    """The trigger queries beside the suite, or in the skill's `evals/`, or in the suite itself."""
    homes = [evals_folder(folder)]
    if suite and suite.is_file() and suite.parent.name in (EVALS, folder.name) and suite.parent != folder:
        homes.insert(0, suite.parent)
    # A suite that is kept apart from its skill has a folder of the skill's name.
    apart = [suite.parents[1]] if suite and suite.parent.name == EVALS and suite.parents[1].name == folder.name else []
    for home in (*homes, *(home for home in apart if home != folder)):
        if named := _first(home, dialects.TRIGGER_FILES):
            return named
    cases = _content(suite)
    if has_trigger_section(cases):
        return suite
    if parts := trigger_parts(homes[0]):
        return parts[0] if len(parts) == 1 else homes[0]
    return suite if expects_activation(cases) else None


def plugin_skills(folder: Path) -> list[Path]:
    """The SKILL.md files of a Claude Code plugin; none if the folder is not one."""
    return list(plugin.skill_files) if (plugin := read_plugin(folder)) else []


def _content(suite: Path | None) -> object:
    try:
        return read_document(suite).value if suite and suite.is_file() else None
    except InputError:
        # Whoever reads the suite reports this.
        return None


def _first(folder: Path, stems: tuple[str, ...]) -> Path | None:
    files = (folder / f"{stem}{suffix}" for stem in stems for suffix in SUFFIXES)
    return next((file for file in files if os.path.lexists(file)), None)
