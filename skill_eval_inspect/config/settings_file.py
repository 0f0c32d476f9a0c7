"""Finds and reads `skill-eval.toml`, or our table in `pyproject.toml`."""

import glob
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from skill_eval_inspect.config.explanations import explained
from skill_eval_inspect.config.settings import CONFIG_FILE, Settings
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.documents import read_text
from skill_eval_inspect.reading.syntax import line_at, pasting_slip
from skill_eval_inspect.reading.walking import real
from skill_eval_inspect.text.quoting import located, printable, quoted

NAME_PLACEHOLDER = "{name}"
_TABLES = ("skill_eval", "skill-eval")
_PACKAGE_FORMS = {
    "apt": (r"[a-z0-9][a-z0-9+.:-]*(=[\w.+:~*-]+)?", "ripgrep"),
    "pip": (r"[A-Za-z0-9][\w.-]*(\[[\w.,-]+\])?( ?,? ?(===?|[<>~!]=|[<>]) ?\d[\w.*+!-]*)*", "pandas>=2"),
    "npm": (r"(@\w[\w.-]*/)?\w[\w.-]*(@[\^~]?\w[\w.+-]*)?", "prettier@3"),
}


@dataclass(frozen=True)
class SettingsFile:
    settings: Settings = field(default_factory=Settings)
    path: Path | None = None
    text: str = ""

    @property
    def is_shared(self) -> bool:
        """Whether it serves several skills, as a `{name}` in its `suite` or `triggers` shows."""
        return _is_shared(self.text)

    def has(self, key: str) -> bool:
        return key in self.settings.model_fields_set | self.settings.sandbox.model_fields_set

    def where(self, *keys: object) -> str:
        """The line of the last key, looking for each after the one before, since tomllib keeps no places."""
        at = table.start() if (table := re.search(r"(?m)^\[.*skill.eval", self.text)) else 0
        for key in keys:
            written = re.compile(rf"(?m)^[^#\n]*?(?<![\w-])({re.escape(str(key))})[\"']?[ \t]*[=.\]]")
            if found := written.search(self.text, self.text.rfind("\n", 0, at) + 1):
                at = found.start(1)
        return located(self.path or Path(CONFIG_FILE), line_at(self.text, at))


def find_settings(skill: Path) -> SettingsFile:
    """The settings in the skill's folder or the current one, or else those of a shared config above the skill."""
    for path, text in _config_files(skill):
        if path.parent in (skill, Path.cwd()) or _is_shared(text):
            file = SettingsFile(path=path, text=text)
            if (table := _table(path, text)) is not None:
                return SettingsFile(_validated(table, file), path, text)
    return SettingsFile()


def declared_paths(skill: Path, key: str) -> list[Path]:
    """The places inside a skill's folder that any config in or above it gives for a key.

    The config may be an old version's, so nothing else in it has to be valid.
    """
    paths = []
    with suppress(InputError):
        for path, text in _config_files(skill):
            table = _table(path, text)
            if isinstance(table, dict) and isinstance(value := table.get(key), str) and "\0" not in value:
                paths += expanded(Path(value), [skill.name], dict.fromkeys([skill, path.parent]))
    return [path for path in paths if path.is_relative_to(skill) and path != skill]


def expanded(pattern: Path, names: Iterable[str], bases: Iterable[Path]) -> list[Path]:
    """The real paths that exist for a pattern with `{name}` in it, and perhaps `*`, under any of the bases."""
    wild = "*".join(map(glob.escape, str(pattern).split("*")))
    spellings = [wild.replace(NAME_PLACEHOLDER, glob.escape(name)) for name in names]
    patterns = (os.path.join(glob.escape(str(base)), spelling) for base in bases for spelling in spellings)  # noqa: PTH118
    found = (Path(path) for each in patterns for path in glob.glob(each, recursive=True))  # noqa: PTH207
    return sorted(set(map(real, found)))


def _config_files(skill: Path) -> Iterator[tuple[Path, str]]:
    above = takewhile(lambda pair: not (pair[0] / ".git").exists(), pairwise((skill, *skill.parents)))
    for folder in dict.fromkeys([skill, Path.cwd(), *(parent for _, parent in above)]):
        for path in (folder / CONFIG_FILE, folder / "pyproject.toml"):
            text = read_text(path) if os.path.isfile(path) else None  # noqa: PTH113
            # Somebody else's broken pyproject.toml is not ours to refuse.
            if text is not None and (path.name == CONFIG_FILE or re.search(r"skill[_-]eval", text)):
                yield path, text


def _is_shared(text: str) -> bool:
    return re.search(rf"(?m)^[^#\n]*\b(?:suite|triggers)\b[^#\n]*{re.escape(NAME_PLACEHOLDER)}", text) is not None


def _table(path: Path, text: str) -> object:
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = int(found[1]) if (found := re.search(r"at line (\d+)", str(error))) else text.count("\n") + 1
        fix = (
            pasting_slip(text, line)
            or "Text needs straight quotes, paths need forward slashes, and true and false are lower case."
        )
        raise InputError(f"{located(path, line)}: not valid TOML: {error}. {fix}") from None
    tool = document.get("tool")
    in_tool = [tool[name] for name in _TABLES if name in tool] if isinstance(tool, dict) else []
    if path.name != CONFIG_FILE:
        return in_tool[0] if in_tool else None
    # In a file of our own the table's name may be left out, for all of the keys or some.
    table: dict[str, Any] = {key: value for key, value in document.items() if key not in _TABLES}
    if in_tool:
        del table["tool"]
    for part in (*in_tool, *(document[name] for name in _TABLES if name in document)):
        if not isinstance(part, dict):
            return part
        if twice := table.keys() & part.keys():
            raise InputError(f"{located(path)}: {quoted(min(twice))} is both in and outside [skill_eval]. Keep one.")
        table |= part
    return table


def _validated(table: object, file: SettingsFile) -> Settings:
    try:
        settings = Settings.model_validate(table)
    except ValidationError as error:
        faults = (f"{file.where(*fault['loc'])}: {printable(explained(fault))}" for fault in error.errors()[:10])
        raise InputError("\n".join(faults)) from None
    for manager, (form, example) in _PACKAGE_FORMS.items():
        for name in getattr(settings.sandbox.packages, manager):
            if len(name) > 200 or not re.fullmatch(form, name, re.ASCII):
                cause = (
                    f"{quoted(name)} is not a package name. Write a name and at most a version, as in {quoted(example)}"
                )
                raise InputError(f"{file.where('packages', manager)}: {cause}; anything more takes a Dockerfile.")
    if settings.sandbox.image and settings.sandbox.dockerfile:
        raise InputError(f'{file.where("dockerfile")}: "image" and "dockerfile" are both set. Keep one.')
    return settings
