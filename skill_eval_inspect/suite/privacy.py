"""The host's files that no agent may see, as far as the config alone tells."""

import os
import re
from functools import cached_property
from pathlib import Path

from skill_eval_inspect.suite import layout
from skill_eval_inspect.suite.config import CONFIG_FILE, Config
from skill_eval_inspect.suite.documents import SUFFIXES
from skill_eval_inspect.suite.walking import is_within, real

_ENV_FILE = re.compile(r"\.env(\.(?!(example|sample|template)$).*)?")


def is_env_file(name: str) -> bool:
    return _ENV_FILE.fullmatch(name) is not None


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
        for part in (*parts, *layout.case_folders(evals)):
            paths += [part / name for name in (*layout.CASE_FILES, "graders")] if part.is_dir() else [part]
        self._evals = real(evals)
        # A workspace such as `.` holds more than results.
        if any(path.is_relative_to(config.workspace) for path in (config.folder, evals, *named)):
            paths += [*config.workspace.glob("iteration-*"), config.workspace / "archive"]
        else:
            paths.append(config.workspace)
        self._paths = {str(real(path)) for path in paths}
        self._homes = [evals, *(path if path.is_dir() else path.parent for path in named)]
        self._homes = [real(home) for home in self._homes if not config.folder.is_relative_to(home)]

    def covers(self, path: str) -> bool:
        """Whether a real path is kept out of whatever a folder or a glob sweeps up."""
        return self.forbids(path) or (path.endswith(SUFFIXES) and path in self._lookalikes)

    @cached_property
    def _lookalikes(self) -> set[str]:
        """Other suites and results in `evals/`, which are only guessed to be so."""
        return {str(real(file)) for file, kind in layout.documents_in(self._evals).items() if kind != "other"}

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
