"""Finds and reads `skill-eval.toml`, or our table in `pyproject.toml`."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from skill_eval_inspect.config.settings import CONFIG_FILE, Settings
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.documents import read_text
from skill_eval_inspect.reading.syntax import line_at, pasting_slip
from skill_eval_inspect.text.quoting import located, printable, quoted
from skill_eval_inspect.text.suggestions import nearest

_TABLES = ("skill_eval", "skill-eval")
_FLAG_ONLY = {
    "network|allow_network|network_mode|internet": "--allow-network",
    "allow_build": "--allow-build",
    "compose|compose_file|type|provider|local": "--sandbox",
}
_NEVER = ("privileged", "mounts", "volumes", "cap_add", "user", "env", "environment", "devices")
_FLAGS = ("epochs", "provider", "concurrency", "max_cost")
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
    for path in (folder / name for folder in (skill, Path.cwd()) for name in (CONFIG_FILE, "pyproject.toml")):
        if not path.is_file():
            continue
        text = read_text(path)
        # Somebody else's broken pyproject.toml is not ours to refuse.
        if path.name == CONFIG_FILE or re.search(r"skill[_-]eval", text):
            file = SettingsFile(path=path, text=text)
            if (table := _table(path, text)) is not None:
                return SettingsFile(_validated(table, file), path, text)
    return SettingsFile()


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
        faults = (f"{file.where(*fault['loc'])}: {printable(_explained(fault))}" for fault in error.errors()[:10])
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


def _explained(fault: ErrorDetails) -> str:
    *tables, key = map(str, fault["loc"] or ("skill_eval",))
    name, word = ".".join([*tables, key]), key.replace("-", "_").lower()
    if fault["type"] == "missing":
        return f"{name} is missing."
    if name == "sandbox" and isinstance(fault["input"], str):
        return "a config file cannot choose the sandbox. Pass --sandbox on the command line."
    if fault["type"] != "extra_forbidden":
        shapes = {"tuple_type": 'should be a list, such as ["a", "b"]', "model_type": "should be a table"}
        cause = shapes.get(
            fault["type"], fault["msg"].replace("Input should", "should").replace("String should", "should")
        )
        return f"{name} {cause}, not {quoted(fault['input'])}."
    if not tables and word in _FLAGS:
        return f"{name} is not a setting. Pass --{word.replace('_', '-')} on the command line."
    for words, flag in _FLAG_ONLY.items():
        if re.fullmatch(words, word) and tables in ([], ["sandbox"]):
            return f"{name} would loosen the sandbox, which no file may do. Pass {flag} on the command line."
    if word in _NEVER and tables == ["sandbox"]:
        return f"{name} would loosen the sandbox, which no file may do. Remove it."
    return f"unknown key {quoted(name)}. {_suggestion(tables, word)}"


def _suggestion(tables: list[str], word: str) -> str:
    model: Any = Settings
    for table in tables:
        model = model.model_fields[table].annotation if _is_model(model) else get_args(model)[1]
    elsewhere = [
        f"[skill_eval.{name}]"
        for name, spec in Settings.model_fields.items()
        if _is_model(section := spec.annotation) and word in getattr(section, "model_fields", ())
    ] + ["[skill_eval]"] * (word in Settings.model_fields)
    if elsewhere and word not in model.model_fields:
        return f"It belongs under {elsewhere[0]}."
    meant = nearest(word, model.model_fields)
    return f"Did you mean {quoted(meant)}?" if meant else f"The keys here are {', '.join(model.model_fields)}."


def _is_model(annotation: object) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)
