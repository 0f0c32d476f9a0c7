"""A skill, and the set of skills that one command evaluates."""

import json
import re
from pathlib import Path
from typing import Any

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.reading import front_matter
from skill_eval_inspect.reading.documents import read_text
from skill_eval_inspect.skill.mentions import invokes, mentions
from skill_eval_inspect.skill.plugin import Plugin
from skill_eval_inspect.skill.skill_file import safe_name
from skill_eval_inspect.text.quoting import located


class Skill(Frozen):
    name: str
    """Safe as a folder name. The folder's own name where the front matter has none."""
    description: str
    body: str
    file: Path
    front_matter: dict[str, Any]

    @property
    def folder(self) -> Path:
        return self.file.parent

    @property
    def model_invocable(self) -> bool:
        return not self.is_on("disable-model-invocation")

    def is_on(self, key: str) -> bool:
        """Whether a front matter key is true as Claude Code reads it, to which `yes`, `on` and `1` are too."""
        return str(self.front_matter.get(key)).lower() in ("true", "yes", "on", "1")

    def is_named_in(self, prompt: str) -> bool:
        """Whether a prompt asks for this skill: `/name`, "the NAME skill" or "the skill under test"."""
        return mentions(prompt, self.name, "skill") or invokes(prompt, self.folder.name)


class Subject(Frozen):
    """What is under test: one skill, or a whole Claude Code plugin."""

    name: str
    folder: Path
    skills: tuple[Skill, ...]
    """Empty for a plugin that has none."""
    companions: tuple[Skill, ...] = ()
    """Staged beside the skills and offered to the agent, but not under test."""
    plugin: Plugin | None = None
    """Set when the folder is a plugin's root."""
    enclosing_plugin: Plugin | None = None
    """Set when the subject is one skill of a plugin. The rest of that plugin is not under test."""

    def is_named_in(self, prompt: str) -> bool:
        """Whether a prompt asks for one of the skills or companions, or for the plugin or one of its commands."""
        if self.plugin and mentions(prompt, self.plugin.name, "plugin"):
            return True
        if self.plugin and any(invokes(prompt, command) for command in self.plugin.commands):
            return True
        return any(skill.is_named_in(prompt) for skill in (*self.skills, *self.companions))


def read_skill(file: Path) -> Skill:
    """Reads a SKILL.md as leniently as Claude Code does; `lint` holds it to the specification."""
    file = file.absolute()
    text = read_text(file)
    if not text.strip():
        raise InputError(f"{located(file)}: the file is empty. Give it front matter and instructions.")
    header, body = front_matter.split(text, file)
    values = front_matter.lenient(header, file)
    name = safe_name(str(values.get("name") or "")) or safe_name(file.parent.name) or "skill"
    return Skill(name=name, description=_description(values), body=body.strip("\n"), file=file, front_matter=values)


def with_description(text: str, description: str) -> str:
    """The text of a SKILL.md with another description, and every other byte as it was."""
    file = Path("SKILL.md")
    description = description.strip()
    header, body = front_matter.split(text, file)
    wanted = front_matter.lenient(header, file) | {"description": description}
    plain = [description] if re.fullmatch(r"[A-Za-z][^:#\n]{20,}", description) else []
    for spelling in (*plain, json.dumps(description, ensure_ascii=False), _escaped(description)):
        changed = front_matter.with_value(text, "description", spelling)
        new_header, new_body = front_matter.split(changed, file)
        if front_matter.lenient(new_header, file) == wanted and new_body == body:
            return changed
    raise InputError(f"{file}: the description cannot be replaced without changing other keys. Edit it by hand.")


def _escaped(text: str) -> str:
    return '"' + text.encode("unicode_escape").decode().replace('"', '\\"') + '"'


def _description(values: dict[str, Any]) -> str:
    description = values.get("description")
    return "" if description is None else str(description).strip()
