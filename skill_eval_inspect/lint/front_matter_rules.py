"""Rules for a SKILL.md's front matter: the Agent Skills specification, and what Claude Code reads in its own way."""

import re
from collections.abc import Iterator

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading import front_matter
from skill_eval_inspect.reading.documents import read_text, snake_case
from skill_eval_inspect.reading.notes import error, warning
from skill_eval_inspect.reading.problems import Problem
from skill_eval_inspect.reading.syntax import line_at
from skill_eval_inspect.skill.skill import Skill
from skill_eval_inspect.text.quoting import located, quoted

_NAME_CHARACTERS = 64
_CHARACTERS = {"description": 1024, "compatibility": 500}
_LISTED_CHARACTERS = 1536
_LINES = 500
_SWITCHES = ("disable-model-invocation", "user-invocable", "background")
_CLAUDE_CODE_KEYS = (*_SWITCHES, "allowed-tools", "disallowed-tools", "argument-hint", "when_to_use")
_LATE_FRONT_MATTER = re.compile(r"(?:.*\n){1,20}?(---[ \t]*\n)(?:[\w-]+:.*\n)*?(?:name|description):")


def front_matter_problems(skill: Skill) -> Iterator[Problem]:
    text = read_text(skill.file)
    header = front_matter.split(text, skill.file)[0]
    if not text.startswith("---") and (late := _LATE_FRONT_MATTER.match(text)):
        yield error(
            f'{located(skill.file, line_at(text, late.start(1)))}: the opening "---" is not the first line, so Claude '
            "Code reads no front matter, and the skill has no description there. Remove what comes before it."
        )
        if not header:
            return
    yield from _specification(skill, header)
    yield from _as_claude_code_reads_it(skill, header)
    if (lines := len(text.rstrip().split("\n"))) > _LINES:
        where = located(skill.file, _LINES + 1)
        yield warning(f"{where}: {lines:,} lines. Keep to {_LINES}; move detail to references/.")
    try:
        yield from map(warning, front_matter.strict(header, skill.file).document.losses())
    except InputError as fault:
        yield warning(f"{fault} It is read as typed here, but stricter agents skip the skill.")


def _specification(skill: Skill, header: str) -> Iterator[Problem]:
    name, where = str(skill.front_matter.get("name") or ""), _place(skill, header, "name")
    if not name:
        yield error(f'{where}: the front matter has no name. Add "name: {skill.name}" between lines of "---".')
    elif len(name) > _NAME_CHARACTERS or name != name.lower() or not re.fullmatch(r"[^\W_]+(-[^\W_]+)*", name):
        yield error(
            f"{where}: the name {quoted(name)} must be at most {_NAME_CHARACTERS} lower-case letters, digits "
            "and single hyphens."
        )
    elif name != skill.folder.name:
        yield warning(f"{where}: the name {quoted(name)} differs from the folder's, {quoted(skill.folder.name)}.")
    if not skill.description:
        where = _place(skill, header, "description")
        yield error(f"{where}: there is no description. Say what the skill does and when to use it.")
    for key, most in _CHARACTERS.items():
        if (length := len(str(skill.front_matter.get(key) or "").strip())) > most:
            yield error(f"{_place(skill, header, key)}: the {key} has {length:,} characters. Cut it to {most:,}.")


def _as_claude_code_reads_it(skill: Skill, header: str) -> Iterator[Problem]:
    known = {snake_case(key): key for key in _CLAUDE_CODE_KEYS}
    for key, value in skill.front_matter.items():
        where, meant = _place(skill, header, key), known.get(snake_case(key), key)
        if meant != key:
            yield warning(f"{where}: Claude Code ignores {quoted(key)}. It spells that key {quoted(meant)}.")
        elif key in _SWITCHES and not isinstance(value, bool | None):
            reading = "true" if skill.is_on(key) else "false"
            yield warning(
                f"{where}: Claude Code reads {quoted(f'{key}: {value}')} as {reading}, and other agents may not. "
                "Write true or false."
            )
    when = str(skill.front_matter.get("when_to_use") or "")
    if when and (length := len(skill.description) + len(when)) > _LISTED_CHARACTERS:
        yield warning(
            f"{_place(skill, header, 'when_to_use')}: with the description this has {length:,} characters, and Claude "
            f"Code shows the model only the first {_LISTED_CHARACTERS:,}. Shorten it."
        )


def _place(skill: Skill, header: str, key: str) -> str:
    return located(skill.file, front_matter.line_of(key, header))
