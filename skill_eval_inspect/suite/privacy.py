"""The host's files that no agent may see, as far as can be told without reading the suite."""

import os
import re
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from skill_eval_inspect.config.settings import CONFIG_FILE, Config
from skill_eval_inspect.config.settings_file import find_settings
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.walking import is_within, real
from skill_eval_inspect.skill.skill import read_skill
from skill_eval_inspect.suite import layout

_ENV_FILE = re.compile(r"\.env(\.(?!(example|sample|template)$).*)?")


def is_env_file(name: str) -> bool:
    return _ENV_FILE.fullmatch(name) is not None


def skill_name_in(folder: str) -> str | None:
    """The name of the skill whose folder this is, if it is one."""
    # Asked of every folder that is swept, so the usual answer builds no Paths.
    with suppress(OSError):
        if entry := next((name for name in os.listdir(folder) if name.lower() == "skill.md"), None):  # noqa: PTH208
            with suppress(InputError):
                return read_skill(Path(folder, entry)).name
            return Path(folder).name
    return None


def _files_of(parts: list[Path]) -> list[Path]:
    """A case's folder may hold fixtures too."""
    names = (*layout.CASE_FILES, "graders")
    return [path for part in parts for path in ([part / name for name in names] if part.is_dir() else [part])]


def _suites_of(skill: Path) -> set[str]:
    """Suites, trigger queries and results, wherever they are looked for in a skill's folder."""
    evals = skill / layout.EVALS
    folders = (evals, evals / "cases", evals / "scenarios")
    files = [file for folder in folders for file, kind in layout.documents_in(folder).items() if kind != "other"]
    return {
        str(real(path)) for path in (*files, *layout.top_level_suites(skill), *_files_of(layout.case_folders(evals)))
    }


class Privacy:
    """The suite, trigger queries, results, config, history and `.env` files."""

    def __init__(self, config: Config) -> None:
        evals = config.folder / layout.EVALS
        paths = [config.repository / ".git", config.folder / "PERFORMANCE.md", evals / "workspace", evals / "results"]
        # A pyproject.toml holds more than our table, but the table may hold prompts.
        paths += [config.source] if config.source else []
        named = [path for path in (config.suite, config.triggers) if path]
        paths += [path for path in named if not path.is_dir()]
        parts = layout.suite_parts(config.suite) if config.suite and config.suite.is_dir() else []
        parts += layout.trigger_parts(config.triggers) if config.triggers and config.triggers.is_dir() else []
        paths += _files_of([*parts, *layout.case_folders(evals)])
        self._config = config
        self._suites_around, self._in_lookalike = cache(self._find_suites_around), cache(self._is_lookalike)
        # A workspace such as `.` holds more than results.
        if any(path.is_relative_to(config.workspace) for path in (config.folder, evals, *named)):
            paths += [*config.workspace.glob("iteration-*"), config.workspace / "archived-iterations"]
        else:
            paths.append(config.workspace)
        self._paths = {str(real(path)) for path in paths}
        self._homes = [evals, *(path if path.is_dir() else path.parent for path in named)]
        self._homes = [real(home) for home in self._homes if not config.folder.is_relative_to(home)]

    def covers(self, path: str) -> bool:
        """Whether a real path is kept out of whatever a folder or a glob sweeps up."""
        return self.forbids(path) or self._is_lookalike(path)

    def _is_lookalike(self, path: str) -> bool:
        """Whether it is, or lies in, a suite or results that this command does not use, and so can only guess at."""
        if not path or is_within(str(self._config.folder), path):
            return False
        parent = path.rpartition(os.sep)[0]
        return (
            self._in_lookalike(parent)
            or layout.is_results(path)
            or path in self._own_suites
            or path in self._suites_around(parent)
        )

    @cached_property
    def _own_suites(self) -> set[str]:
        """With those that the config names, since a flag may have replaced them."""
        config, settings = self._config, find_settings(self._config.folder).settings
        named = [real(config.folder / p) for p in (settings.suite, settings.triggers) if p and "\0" not in str(p)]
        named = [path for path in named if path not in (config.suite, config.triggers)]
        parts = [
            part
            for path in named
            if path.is_relative_to(config.repository)
            for part in ([*layout.suite_parts(path), *layout.trigger_parts(path)] if path.is_dir() else [path])
        ]
        return _suites_of(config.folder) | {str(real(path)) for path in _files_of(parts)}

    @cached_property
    def _names(self) -> set[str | None]:
        folders = [self._config.folder, *(file.parent for file in layout.plugin_skills(self._config.folder))]
        return {skill_name_in(str(folder)) for folder in folders} - {None}

    def _find_suites_around(self, folder: str) -> set[str]:
        """Those of each copy of the skill that is, or holds, this folder."""
        if not folder:
            return set()
        above = self._suites_around(folder.rpartition(os.sep)[0])
        name = folder != str(self._config.folder) and skill_name_in(folder)
        return above | _suites_of(Path(folder)) if name and name in self._names else above

    def forbids(self, path: str) -> bool:
        """Whether a real path is private, or lies in a folder that is."""
        name = path.rpartition(os.sep)[2]
        if name == CONFIG_FILE or name.endswith(layout.SIDECAR) or is_env_file(name):
            return True
        while path and path not in self._paths:
            path = path.rpartition(os.sep)[0]
        return bool(path)

    def in_suite_folder(self, path: Path | str) -> bool:
        """Whether a real path lies in a folder that is the suite's and not the skill's."""
        return any(is_within(str(path), home) for home in self._homes)
