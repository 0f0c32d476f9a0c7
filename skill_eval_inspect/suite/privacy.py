"""The host's files that no agent may see, as far as can be told without reading the suite."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from skill_eval_inspect.config.settings import CONFIG_FILE, Config
from skill_eval_inspect.config.settings_file import declared_paths
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.walking import is_within, real
from skill_eval_inspect.skill.skill import read_skill
from skill_eval_inspect.suite import layout
from skill_eval_inspect.suite.credentials import is_credential


def skill_name_in(folder: str) -> str | None:
    """The name of the skill whose folder this is, if it is one."""
    # Asked of every folder among the fixtures, so the usual answer builds no Paths.
    with suppress(OSError):
        if entry := next((name for name in os.listdir(folder) if name.lower() == "skill.md"), None):  # noqa: PTH208
            with suppress(InputError):
                return read_skill(Path(folder, entry)).name
            return Path(folder).name
    return None


def suites_of(skill: Path) -> set[str]:
    """The real paths of the suites, queries and results that a folder keeps, in the usual places or by its config."""
    evals = layout.evals_folder(skill)
    folders = (evals, evals / "cases", evals / "scenarios")
    files = [file for folder in folders for file, kind in layout.documents_in(folder).items() if kind != "other"]
    files += [*layout.suites_beside(skill), *_files_of(layout.case_folders(evals))]
    files += _files_in([*declared_paths(skill, "suite"), *declared_paths(skill, "triggers")])
    return {str(real(path)) for path in files}


def _files_in(named: Iterable[Path]) -> list[Path]:
    """The files of suites and queries, each named as a file or as a folder."""
    parts = [[*layout.suite_parts(path), *layout.trigger_parts(path)] if path.is_dir() else [path] for path in named]
    return _files_of(part for each in parts for part in each)


def _files_of(parts: Iterable[Path]) -> list[Path]:
    """A case's folder may hold fixtures too, so only the files that define the case are listed."""
    names = (*layout.CASE_FILES, layout.SOLUTION_FILE, "graders")
    return [path for part in parts for path in ([part / name for name in names] if part.is_dir() else [part])]


class Privacy:
    """Knows the suite, trigger queries, results, config and git history of one command. Paths given are real ones."""

    def __init__(self, config: Config) -> None:
        evals = layout.evals_folder(config.folder)
        paths = [config.repository / ".git", config.folder / "PERFORMANCE.md", evals / "workspace", evals / "results"]
        # A pyproject.toml holds more than our table, but the table may hold prompts.
        paths += [config.source] if config.source else []
        named = [path for path in (config.suite, config.triggers) if path]
        paths += [*_files_in(named), *_files_of(layout.case_folders(evals))]
        # A workspace such as `.` holds more than results.
        if any(path.is_relative_to(config.workspace) for path in (config.folder, evals, *named)):
            paths += [*config.workspace.glob("iteration-*"), config.workspace / "archived-iterations"]
        else:
            paths.append(config.workspace)
        self._config, self._paths = config, {str(real(path)) for path in paths}
        self._suites_around, self._in_other_suite = cache(self._find_suites_around), cache(self.is_other_suite)

    def covers(self, path: str) -> bool:
        """Whether a path is left out of whatever is copied by folder or by glob."""
        return self.forbids(path) or self.is_other_suite(path) or is_credential(path)

    def forbids(self, path: str) -> bool:
        """Whether a path is kept from the agent even when a case lists it by name."""
        name = path.rpartition(os.sep)[2]
        if name == CONFIG_FILE or name.endswith(layout.SIDECAR):
            return True
        while path and path not in self._paths:
            path = path.rpartition(os.sep)[0]
        return bool(path)

    def is_other_suite(self, path: str) -> bool:
        """Whether a path is, or lies in, results or one of the skill's suites that this command does not use."""
        if not path or is_within(str(self._config.folder), path):
            return False
        parent = path.rpartition(os.sep)[0]
        return (
            self._in_other_suite(parent)
            or layout.is_results(path)
            or path in self._own_suites
            or path in self._suites_around(parent)
        )

    @cached_property
    def _own_suites(self) -> set[str]:
        return suites_of(self._config.folder)

    @cached_property
    def _names(self) -> set[str | None]:
        folders = [self._config.folder, *(file.parent for file in layout.plugin_skills(self._config.folder))]
        return {skill_name_in(str(folder)) for folder in folders} - {None}

    def _find_suites_around(self, folder: str) -> set[str]:
        """The suites of each copy of the skill that is, or holds, this folder."""
        if not folder:
            return set()
        above = self._suites_around(folder.rpartition(os.sep)[0])
        name = folder != str(self._config.folder) and skill_name_in(folder)
        return above | suites_of(Path(folder)) if name and name in self._names else above
