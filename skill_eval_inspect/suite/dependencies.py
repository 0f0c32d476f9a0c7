"""Finds the packages that a skill says it needs, and the commands that install them."""

import json
import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from skill_eval_inspect.checks.assertions import Fixture
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.documents import read_text
from skill_eval_inspect.skill.plugin import Plugin
from skill_eval_inspect.skill.skill import Skill, Subject
from skill_eval_inspect.suite.cases import Suite
from skill_eval_inspect.suite.staged import plugin_files, staged_files

_PIP = "python3 -m pip install"
_NOT_THE_SKILLS_CODE = re.compile(r"(?:^|/)(?:assets|templates?|examples?|references?|samples?|tests?|fixtures|docs)/")
"""A `package.json` in one of these belongs to something that the skill makes or describes."""
_INLINE_METADATA = re.compile(r"^# /// script\n((?:#(?: .*)?\n)+?)# ///$", re.MULTILINE)


class Dependency(NamedTuple):
    """One file that lists packages."""

    file: Fixture
    command: str
    """Installs them, when run in the skill's folder."""


def needed_setup(config: Config, subject: Subject, suite: Suite | None = None) -> tuple[str, ...]:
    """The `skill_setup` to write into a config, to install what the subject's own skills declare."""
    return setup_commands(unmet_dependencies(config, subject, suite), subject)


def unmet_dependencies(config: Config, subject: Subject, suite: Suite | None = None) -> list[Dependency]:
    """What the subject's own skills declare, unless the config has a `skill_setup` or a Dockerfile."""
    if config.sandbox.skill_setup or _installs_nothing(config):
        return []
    return [found for skill in subject.skills for found in _of_skill(config, skill, suite)]


def setup_commands(dependencies: list[Dependency], subject: Subject) -> tuple[str, ...]:
    if len(subject.skills) == 1:
        return _commands_of(dependencies)
    # Each command runs in every skill's folder, and only some of those have its file.
    return tuple(dict.fromkeys(f"[ ! -f {_path(file)} ] || {command}" for file, command in dependencies))


def declared_setup(config: Config, part: Skill | Plugin, suite: Suite | None = None) -> tuple[str, ...]:
    """The commands that install what a skill or a whole plugin declares, when they are run in its folder."""
    if _installs_nothing(config):
        return ()
    if isinstance(part, Skill):
        return _commands_of(_of_skill(config, part, suite))
    return _commands_of(_declared(plugin_files(config, part, suite), "".join(map(read_text, part.skill_files))))


def _installs_nothing(config: Config) -> bool:
    """A Dockerfile, or `skill_setup = []`, says that the author sees to the packages."""
    sandbox = config.sandbox
    return bool(sandbox.dockerfile) or ("skill_setup" in sandbox.model_fields_set and not sandbox.skill_setup)


def _of_skill(config: Config, skill: Skill, suite: Suite | None) -> list[Dependency]:
    files = list(staged_files(config, skill, suite))
    if config.source == skill.folder / "pyproject.toml":
        # It is not staged, because it holds our settings, and still says what the scripts need.
        files.append(Fixture(source=config.source, to=config.source.name))
    return _declared(files, skill.body)


def _declared(files: Sequence[Fixture], instructions: str) -> list[Dependency]:
    code = (file for file in files if not _NOT_THE_SKILLS_CODE.search(file.to))
    return [Dependency(file, command) for file in code for command in _commands(file, instructions)]


def _commands_of(dependencies: list[Dependency]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(command for _, command in dependencies))


def _commands(file: Fixture, instructions: str) -> Iterator[str]:
    folder, name = posixpath.split(file.to)
    if name == "package.json" and _table(_parsed(json, _text(file)), "dependencies"):
        install = "npm install --no-audit --no-fund"
        yield f"(cd {shlex.quote(f'./{folder}')} && {install})" if folder else install
    elif re.fullmatch(r"requirements(?![-_.](?:dev|tests?|docs?|lint)\b).*\.txt", name):
        if re.search(r"(?m)^[ \t]*[^#\s]", _text(file)):
            yield f"{_PIP} -r {_path(file)}"
    elif name == "pyproject.toml":
        settings = _parsed(tomllib, _text(file))
        poetry = _table(_table(_table(settings, "tool"), "poetry"), "dependencies").keys() - {"python"}
        yield from _pip_install(_table(settings, "project").get("dependencies") or sorted(poetry))
    elif (name.endswith(".py") or "." not in name) and (block := _INLINE_METADATA.search(_text(file))):
        packages = _parsed(tomllib, re.sub(r"(?m)^# ?", "", block[1])).get("dependencies")
        yield from _pip_install(packages)
        if packages and ("uv run" in instructions or "uv run" in _text(file).partition("\n")[0]):
            # uv keeps an environment of its own for each script, which it cannot make once the network is closed.
            yield f"{{ {_PIP} uv && uv sync --script {_path(file)}; }}"


def _pip_install(packages: object) -> Iterator[str]:
    """Anything that could be one of pip's own options is left out."""
    names = [name for name in packages if isinstance(name, str)] if isinstance(packages, list) else []
    if names := [name for name in names if name[:1].isalnum() and name.isprintable()]:
        yield f"{_PIP} {shlex.join(names)}"


def _path(file: Fixture) -> str:
    return shlex.quote(f"./{file.to}" if file.to.startswith("-") else file.to)


def _text(file: Fixture) -> str:
    try:
        return read_text(file.source)
    except InputError:
        # Too large, or not text: no installer could read it either.
        return ""


def _parsed(syntax: Any, text: str) -> dict[str, Any]:
    try:
        value = syntax.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _table(settings: dict[str, Any], key: str) -> dict[str, Any]:
    value = settings.get(key)
    return value if isinstance(value, dict) else {}
