"""Binds the settings to one skill folder, and keeps their paths inside the repository."""

import os
from pathlib import Path
from typing import Any

from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.config.settings_file import find_settings
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.walking import real
from skill_eval_inspect.suite import layout
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.quoting import located, printable, quoted
from skill_eval_inspect.text.suggestions import did_you_mean

Given = str | Path | None


def load_config(
    skill: str | Path = ".", *, suite: Given = None, triggers: Given = None, workspace: Given = None
) -> Config:
    """The settings of a skill folder, a SKILL.md or a plugin's root.

    The keyword arguments are paths from the command line: relative to the current folder, and free to lie anywhere.
    """
    given = Path(os.path.expanduser(skill)).absolute()  # noqa: PTH111
    _require_existing(given)
    if given.is_file() and given.suffix.lower() != ".md":
        raise InputError(f"{located(given)}: not a skill. Name the folder that holds SKILL.md; --suite takes a suite.")
    folder = real(given.parent if given.is_file() else given)
    repository = next((top for top in (folder, *folder.parents) if (top / ".git").exists()), folder)
    file = find_settings(folder)
    settings = file.settings

    def inside(key: str, path: Path) -> Path:
        if "\0" in str(path) or str(path).startswith("~") or not real(folder / path).is_relative_to(repository):
            where = file.where(key) if file.has(key) else located(folder)
            raise InputError(f"{where}: {key} {quoted(path)} {_leaves(repository)}")
        return real(folder / path)

    def chosen(key: str, flag: Given, otherwise: Path | None) -> Path | None:
        if flag is not None:
            return real(Path(os.path.expanduser(flag)))  # noqa: PTH111
        return inside(key, otherwise) if otherwise else None

    skill_file = folder / given.name if given.is_file() else folder / settings.skill_file
    if not given.is_file() and not file.has("skill_file"):
        skill_file = layout.skill_file_in(folder) or skill_file
    inside("skill_file", skill_file)
    paths: dict[str, Any] = {"skill_file": real(skill_file.parent) / skill_file.name}
    paths["suite"] = chosen("suite", suite, settings.suite or (None if suite else layout.find_suite(folder)))
    found = settings.triggers or (None if triggers else layout.find_triggers(folder, paths["suite"]))
    paths["triggers"] = chosen("triggers", triggers, found)
    paths["workspace"] = chosen("workspace", workspace, settings.workspace)
    paths["file_root"] = inside("file_root", settings.file_root)
    siblings = (
        path if len(path.parts) > 1 or os.path.lexists(folder / path) else ".." / path for path in settings.companions
    )
    paths["companions"] = tuple(
        real(folder / path) if _is_sibling_skill(folder / path, folder, repository) else inside("companions", path)
        for path in siblings
    )
    if dockerfile := settings.sandbox.dockerfile:
        paths["sandbox"] = settings.sandbox.model_copy(update={"dockerfile": inside("dockerfile", dockerfile)})
        if not os.path.isfile(paths["sandbox"].dockerfile):  # noqa: PTH113
            raise InputError(f"{file.where('dockerfile')}: {quoted(dockerfile)} is not a file in {located(folder)}.")
    for flag, key in ((suite, "suite"), (triggers, "triggers")):
        if flag is not None:
            _require_existing(paths[key])
    return Config(**dict(settings) | paths, folder=folder, repository=repository, source=file.path)


def _is_sibling_skill(path: Path, folder: Path, repository: Path) -> bool:
    """Skills that are installed side by side, in no repository, can still name each other."""
    unversioned = not (repository / ".git").exists()
    return (
        unversioned
        and "\0" not in str(path)
        and real(path).parent == folder.parent
        and bool(layout.skill_file_in(path))
    )


def require_beside(file: Path, named: Path, config: Config) -> None:
    """Refuses a file that was found in a folder and is a link to somewhere outside the repository."""
    if not any(real(file).is_relative_to(top) for top in (config.repository, real(named))):
        raise InputError(f"{located(file)}: the link {_leaves(config.repository)}")


def _leaves(repository: Path) -> str:
    top = "the repository" if (repository / ".git").exists() else "the skill's folder, which is in no git repository"
    return f"leads outside {top} ({printable(str(repository))}). Move what it names inside."


def _require_existing(path: Path) -> None:
    if not os.path.exists(path):  # noqa: PTH110
        beside = [child.name for child in layout.children(path.parent)]
        fix = did_you_mean(path.name, beside) or (f" Beside it: {printable(listing(beside))}." if beside else "")
        raise InputError(f"{located(path)}: no such file or folder.{fix}")
