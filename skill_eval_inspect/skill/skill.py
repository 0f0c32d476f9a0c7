"""A skill, and the set of skills that one command evaluates."""

import json
import re
from pathlib import Path
from typing import Any

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.reading import front_matter
from skill_eval_inspect.reading.documents import read_text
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
        return self.front_matter.get("disable-model-invocation") not in (True, "true")

    def is_named_in(self, prompt: str) -> bool:
        """A one-word name such as `commit` counts only as `/commit`, `$commit` or beside the word "skill"."""
        name = re.escape(self.name)
        forms = [rf"(?<![\w./-])[/$](?:[\w-]+:)?{name}", rf"\b{name}(?=[`'\"]? skill\b)", rf"\bskill [`'\"]?{name}"]
        forms += [rf"(?<![\w./-]){name}"] * ("-" in self.name)
        return re.search(rf"(?:{'|'.join(forms)})(?![\w/-]|\.\w)", prompt, re.IGNORECASE) is not None


class Subject(Frozen):
    """What is under test: one skill, or all the skills of a Claude Code plugin."""

    name: str
    folder: Path
    skills: tuple[Skill, ...]
    companions: tuple[Skill, ...] = ()
    """Staged beside the skills and offered to the agent, but not under test."""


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


def safe_name(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name).strip("-.").encode()[:200].decode(errors="ignore")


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
