"""Binds the settings to one skill folder, and keeps their paths inside the repository."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.config.settings_file import NAME_PLACEHOLDER, expanded, find_settings
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.walking import children, real
from skill_eval_inspect.skill.plugin import enclosing_plugin
from skill_eval_inspect.skill.skill import read_skill
from skill_eval_inspect.skill.skill_file import skill_file_in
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
    place = _SkillPlace(real(given.parent if given.is_file() else given))
    folder, settings = place.folder, place.file.settings
    skill_file = folder / given.name if given.is_file() else folder / settings.skill_file
    if not given.is_file() and not place.file.has("skill_file"):
        skill_file = skill_file_in(folder) or skill_file
    place.inside("skill_file", skill_file)
    paths: dict[str, Any] = {
        "skill_file": real(skill_file.parent) / skill_file.name,
        "suite": place.from_flag(suite) or place.configured("suite", settings.suite) or place.usual_suite(),
        "workspace": _from_command_line(workspace) if workspace else place.inside("workspace", settings.workspace),
        "file_root": place.inside("file_root", settings.file_root),
        "companions": tuple(map(place.companion, settings.companions)),
    }
    paths["triggers"] = place.from_flag(triggers) or place.configured("triggers", settings.triggers)
    if not paths["triggers"] and (found := layout.find_triggers(folder, paths["suite"])):
        paths["triggers"] = found if suite else place.inside("triggers", found)
    if settings.suite and not paths["suite"]:
        paths["suite_sought"] = place.sought(settings.suite)
    if dockerfile := settings.sandbox.dockerfile:
        paths["sandbox"] = settings.sandbox.model_copy(update={"dockerfile": place.inside("dockerfile", dockerfile)})
        if not os.path.isfile(paths["sandbox"].dockerfile):  # noqa: PTH113
            where = place.file.where("dockerfile")
            raise InputError(f"{where}: {quoted(dockerfile)} is not a file in {located(folder)}.")
    return Config(
        **dict(settings) | paths,
        folder=folder,
        repository=place.repository,
        source=place.file.path,
        has_file_root=place.file.has("file_root"),
    )


class _SkillPlace:
    """Resolves the paths of one skill's settings."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.file, self._plugin = folder, find_settings(folder), enclosing_plugin(folder)
        self._shared_in = self.file.path.parent if self.file.path and self.file.is_shared else folder
        # With no git repository, the project reaches as far up as the skill's plugin or its shared config.
        tops = (folder, self._shared_in, self._plugin.folder if self._plugin else folder)
        project = min((top for top in tops if folder.is_relative_to(top)), key=lambda top: len(top.parts))
        self.repository = next((top for top in (folder, *folder.parents) if (top / ".git").exists()), project)

    def inside(self, key: str, path: Path) -> Path:
        """The real path of a setting, which must not leave the repository."""
        unusable = "\0" in str(path) or str(path).startswith("~")
        if unusable or not real(self.folder / path).is_relative_to(self.repository):
            where = self.file.where(key) if self.file.has(key) else located(self.folder)
            raise InputError(f"{where}: {key} {quoted(path)} {_leaves(self.repository)}")
        return real(self.folder / path)

    def from_flag(self, flag: Given) -> Path | None:
        if flag is None:
            return None
        path = _from_command_line(str(flag).replace(NAME_PLACEHOLDER, self.folder.name))
        _require_existing(path)
        return path

    def configured(self, key: str, path: Path | None) -> Path | None:
        """In a shared config, a path may be relative to that config too, and a skill may have nothing there."""
        if not path or not self.file.is_shared or "\0" in str(path):
            return path and self.inside(key, path)
        found = expanded(path, self._names(), dict.fromkeys([self.folder, self._shared_in]))
        if len(found) > 1:
            places = " or ".join(map(located, found[:3]))
            raise InputError(f"{self.file.where(key)}: {key} {quoted(path)} could mean {places}. Make it name one.")
        if found or NAME_PLACEHOLDER not in str(path):
            return self.inside(key, found[0] if found else path)
        return None

    def sought(self, path: Path) -> Path:
        """Where a shared config expects this skill's suite, which is not there. It may hold wildcards."""
        named = Path(str(path).replace(NAME_PLACEHOLDER, self.folder.name))
        # Only a folder that the skill has, or its usual one for suites, makes the path the skill's own.
        is_own = named.parts[0] in ("..", layout.EVALS) or (self.folder / named.parts[0]).is_dir()
        return Path(os.path.normpath((self.folder if is_own else self._shared_in) / named))

    def usual_suite(self) -> Path | None:
        """The skill's own suite, or else that of the plugin which it is part of."""
        found = layout.find_suite(self.folder)
        if not found and self._plugin and self._plugin.folder.is_relative_to(self.repository):
            found = layout.find_suite(self._plugin.folder)
        return found and self.inside("suite", found)

    def companion(self, path: Path) -> Path:
        """A bare name means the sibling skill of that name."""
        if len(path.parts) == 1 and not os.path.lexists(self.folder / path):
            path = ".." / path
        if _is_sibling_skill(self.folder / path, self.folder, self.repository):
            return real(self.folder / path)
        return self.inside("companions", path)

    def _names(self) -> list[str]:
        """The folder's name, and the front matter's. Whoever loads a broken skill reports it."""
        names = [self.folder.name]
        with suppress(InputError):
            if file := skill_file_in(self.folder):
                names.append(read_skill(file).name)
        return names


def _from_command_line(path: str | Path) -> Path:
    return real(Path(os.path.expanduser(path)))  # noqa: PTH111


def _is_sibling_skill(path: Path, folder: Path, repository: Path) -> bool:
    """Skills that are installed side by side, in no repository, can still name each other."""
    unversioned = not (repository / ".git").exists()
    return unversioned and "\0" not in str(path) and real(path).parent == folder.parent and bool(skill_file_in(path))


def require_beside(file: Path, named: Path, config: Config) -> None:
    """Refuses a file that was found in a folder and is a link to somewhere outside the repository."""
    if not any(real(file).is_relative_to(top) for top in (config.repository, real(named))):
        raise InputError(f"{located(file)}: the link {_leaves(config.repository)}")


def _leaves(repository: Path) -> str:
    top = "the repository" if (repository / ".git").exists() else "the skill's folder, which is in no git repository"
    return f"leads outside {top} ({printable(str(repository))}). Move what it names inside."


def _require_existing(path: Path) -> None:
    if not os.path.exists(path):  # noqa: PTH110
        beside = [child.name for child in children(path.parent)]
        fix = did_you_mean(path.name, beside) or (f" Beside it: {printable(listing(beside))}." if beside else "")
        raise InputError(f"{located(path)}: no such file or folder.{fix}")
