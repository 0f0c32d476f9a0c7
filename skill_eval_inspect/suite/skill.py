"""A skill, and the set of skills that one command evaluates."""

from pathlib import Path
from typing import Any

from skill_eval_inspect.frozen import Frozen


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
        return self.front_matter.get("disable-model-invocation") is not True


class Subject(Frozen):
    """What is under test: one skill, or all the skills of a Claude Code plugin."""

    name: str
    folder: Path
    skills: tuple[Skill, ...]
    companions: tuple[Skill, ...] = ()
    """Staged beside the skills and offered to the agent, but not under test."""
