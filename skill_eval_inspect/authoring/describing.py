"""Describes a skill to the model that drafts or reviews its suite."""

from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.prompts import Prompts
from skill_eval_inspect.skill.skill import Subject
from skill_eval_inspect.suite.cases import Suite
from skill_eval_inspect.suite.staged import staged_files
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.shortening import clip

PROMPTS = Prompts(__package__)

_BODY_CHARACTERS = 60_000
_REFERENCE_CHARACTERS = 40_000
_LISTED_FILES = 100


def describe_skills(config: Config, subject: Subject, suite: Suite | None) -> str:
    """Each skill's instructions, its files' names, and its other Markdown. Only what an agent is given is read."""
    described = []
    for skill in subject.skills:
        files = [file for file in staged_files(config, skill, suite) if file.to != skill.file.name]
        pages = [file for file in files if file.to.endswith(".md") and file.to != "PERFORMANCE.md"][:_LISTED_FILES]
        share = _REFERENCE_CHARACTERS // (len(subject.skills) * len(pages) or 1)
        described.append(
            PROMPTS.render(
                "skill.md",
                skill=skill,
                body=clip(skill.body, _BODY_CHARACTERS // len(subject.skills)),
                files=listing((file.to for file in files), _LISTED_FILES),
                pages={page.to: clip(page.source.read_text("utf-8", "replace"), share) for page in pages},
            )
        )
    return "\n\n".join(described)
