"""Globs over forward-slash paths: `*`, `?`, `[a-z]`, `{a,b}` and `**`."""

import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from skill_eval_inspect.reading import bounds


def is_glob(pattern: str) -> bool:
    return re.search(r"[*?\[{]", pattern) is not None


def glob_depth(pattern: str) -> int:
    """How many folders deep a search for the pattern has to go."""
    return pattern.count("/") + 1 if pattern and "**" not in pattern else bounds.NESTING


def matching(pattern: str, paths: Iterable[str]) -> list[str]:
    """The paths that match, in the order given. A pattern that names a folder matches every file below it.

    `*` stays within one folder and matches dot files. A name spelled exactly, such as `[id].tsx`, matches itself.
    """
    below = "/**" if pattern.endswith("/") else ""
    options = [posixpath.normpath(option) for option in (pattern, *_without_braces(pattern))]
    if "." in options:
        return list(paths)
    folders = tuple(f"{option}/" for option in options)
    globs = [(option + below).split("/") for option in dict.fromkeys(options) if is_glob(option)]
    return [
        path
        for path in paths
        if f"{path}/".startswith(folders) or any(_matches(glob, path.split("/")) for glob in globs)
    ]


def workspace_path(path: str) -> str:
    """A path as a user types it, made relative to the workspace. Raises ValueError if it leaves the workspace."""
    typed = re.sub(r"^/workspace(/|$)", "./", path.strip().replace("\\", "/"))
    clean = posixpath.normpath(typed)
    if f"{clean}/".startswith(("/", "../", "~/")):
        raise ValueError("leaves the workspace. Give a path below the folder where the agent starts")
    return f"{clean}/" if typed.endswith("/") else clean


def _without_braces(pattern: str) -> list[str]:
    done: list[str] = []
    pending = [pattern]
    while pending and len(done) + len(pending) <= bounds.GLOB_ALTERNATIVES:
        option = pending.pop()
        if group := re.search(r"\{([^{},]*,[^{}]*)\}", option):
            pending += [option[: group.start()] + word + option[group.end() :] for word in group[1].split(",")]
        else:
            done.append(option)
    return done


def _matches(glob: list[str], names: list[str]) -> bool:
    """Whether a glob's parts match a path's. It keeps every position reached so far, and so never backtracks."""
    reached = {0}
    for position, part in enumerate(glob, 1):
        if part == "**":
            reached = set(range(min(reached) + (position == len(glob)), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and (names[n] == part or fnmatchcase(names[n], part))}
        if not reached:
            return False
    return len(names) in reached
