"""How a check's glob treats `.git` and the folders of dependencies and caches, which a snapshot usually leaves out."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import AfterValidator

from skill_eval_inspect.reading.globs import matching, workspace_path
from skill_eval_inspect.records.snapshot import DEPENDENCY_FOLDERS, in_dependency_folder

_PACKAGE_FOLDERS = {"node_modules", ".pnpm-store", ".yarn", ".venv", "venv", ".tox"}

Glob = Annotated[str, AfterValidator(workspace_path)]


def named_folders(glob: str) -> set[str]:
    """The dependency folders that the glob spells out."""
    words = glob.translate(str.maketrans("{,}", "///")).split("/")
    return set(words) & set(DEPENDENCY_FOLDERS)


def entered_folders(glob: str) -> set[str]:
    """The dependency folders in which the glob can match. No wildcard stands for `.git`."""
    parts = glob.split("/")
    wildcards = parts if parts[-1] == "**" else parts[:-1]
    by_wildcard = {folder for folder in DEPENDENCY_FOLDERS if any(fnmatchcase(folder, part) for part in wildcards)}
    return named_folders(glob) | (by_wildcard - {".git"})


def every_match(glob: str, paths: Iterable[str]) -> list[str]:
    """The paths that match, wherever they are, but inside `.git` only if the glob names it."""
    found = matching(glob, paths)
    return found if ".git" in named_folders(glob) else [path for path in found if ".git" not in path.split("/")[:-1]]


def without_packages(glob: str, paths: list[str]) -> list[str]:
    """Leaves out installed packages, unless the glob names their folder. Their files are not the agent's work."""
    return (
        paths if named_folders(glob) else [path for path in paths if _PACKAGE_FOLDERS.isdisjoint(path.split("/")[:-1])]
    )


def project_matches(glob: str, paths: Iterable[str]) -> list[str]:
    """The paths that match outside dependency folders, or anywhere if the glob names such a folder."""
    found = every_match(glob, paths)
    return found if named_folders(glob) else [path for path in found if not in_dependency_folder(path)]
