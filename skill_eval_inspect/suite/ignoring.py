"""What a git repository ignores, below one folder of it."""

import os
import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skill_eval_inspect.git import GitError, git

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_ANY_FILE = "any-file-at-all"


class _IgnoreFile(NamedTuple):
    folder: Path
    lines: list[str]

    def compiled(self) -> "GitIgnoreSpec":
        from pathspec import GitIgnoreSpec

        return GitIgnoreSpec.from_lines(filter(_is_pattern, self.lines))


class IgnoreRules:
    """The rules of `.gitignore` files and `.git/info/exclude`. As in git, a tracked file is never ignored.

    They are read here and not by git, which refuses a folder that another user owns, and has no answer for a copy
    of a skill that is in no repository.
    """

    def __init__(self, folder: Path, top: Path, *, entry: str = "", tracked_in: Path | None = None) -> None:
        """`top` is the repository's root. `tracked_in` is today's folder, where `folder` is an old copy of it.

        The folder was asked for by name. So if it is ignored as a whole, or its `entry` file is, the rules that
        cover all of it are set aside, and the others still hold.
        """
        self._folder, self._tracked_in = folder, tracked_in or folder
        above = [place for place in reversed((folder, *folder.parents)) if place.is_relative_to(top)]
        files = [file for place in above for file in _ignore_files(place)]
        self._rules = {"": [self._rule(file) for file in files]}
        if self._matches(entry or _ANY_FILE):
            self._rules = {"": [self._rule(self._without_blanket_rules(file)) for file in files]}

    def ignores(self, relative: str) -> bool:
        """Whether a file is ignored, by its path below the folder. A folder's path ends with "/"."""
        if "/.git/" in f"/{relative}":
            return False
        return self._matches(relative) and relative.rstrip("/") not in self._tracked

    def _matches(self, relative: str) -> bool:
        path = f"{self._folder.as_posix().rstrip('/')}/{relative}"
        for prefix, spec in reversed(self._rules_in(relative.rstrip("/").rpartition("/")[0])):
            if (ignored := spec.check_file(path[len(prefix) :]).include) is not None:
                return ignored
        return False

    def _rules_in(self, relative: str) -> list[tuple[str, "GitIgnoreSpec"]]:
        if relative not in self._rules:
            own = [self._rule(file) for file in _ignore_files(self._folder / relative)]
            self._rules[relative] = self._rules_in(relative.rpartition("/")[0]) + own
        return self._rules[relative]

    def _rule(self, file: _IgnoreFile) -> tuple[str, "GitIgnoreSpec"]:
        return f"{file.folder.as_posix().rstrip('/')}/", file.compiled()

    def _without_blanket_rules(self, file: _IgnoreFile) -> _IgnoreFile:
        probe = (self._folder / _ANY_FILE).relative_to(file.folder).as_posix()
        kept = [line for line in file.lines if not file._replace(lines=[line]).compiled().match_file(probe)]
        return file._replace(lines=kept)

    @cached_property
    def _tracked(self) -> set[str]:
        """The tracked files, and the folders that hold them."""
        try:
            files = git(self._tracked_in, "ls-files", "-z").split("\0")
        except GitError:
            # Outside a repository nothing is tracked.
            return set()
        return {"/".join(parts[:end]) for file in files for parts in [file.split("/")] for end in range(len(parts) + 1)}


def _ignore_files(folder: Path) -> list[_IgnoreFile]:
    files = (*_personal_rules(folder), folder / ".git/info/exclude", folder / ".gitignore")
    texts = (file.read_text("utf-8-sig", "replace") for file in files if os.path.isfile(file))  # noqa: PTH113
    patterns = ([line for line in text.splitlines() if line.strip() and line[0] != "#"] for text in texts)
    return [_IgnoreFile(folder, lines) for lines in patterns if lines]


def _personal_rules(folder: Path) -> list[Path]:
    """At the root of a repository, the file of rules that the user's own git settings add."""
    if not os.path.isdir(folder / ".git"):  # noqa: PTH112
        return []
    usual = os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/ignore")  # noqa: PTH118
    try:
        return [folder / git(folder, "config", "--path", "--default", usual, "core.excludesFile").rstrip("\n")]
    except GitError:
        # Git is missing, or will not read this repository's settings.
        return []


def _is_pattern(line: str) -> bool:
    """Git passes over a line that is no pattern, such as a lone "!", where pathspec would raise."""
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True
