"""Asks a model for new descriptions of a skill."""

import re
from collections.abc import Sequence

from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser
from pydantic import BaseModel

from skill_eval_inspect.models.calls import Generate, ask_for
from skill_eval_inspect.prompts import Prompts
from skill_eval_inspect.records.triggers import QueryResult
from skill_eval_inspect.skill.skill import Skill
from skill_eval_inspect.text.shortening import clip
from skill_eval_inspect.triggering.search import CANDIDATES

DESCRIPTION_CHARACTERS = 1024

_PROMPTS = Prompts(__package__)
_BODY_CHARACTERS = 12_000


class _Descriptions(BaseModel):
    descriptions: list[str]

    def usable(self, seen: Sequence[str]) -> list[str]:
        """Those within the Agent Skills specification's limits, and new."""
        texts = dict.fromkeys(" ".join(text.split()) for text in self.descriptions)
        fit = (t for t in texts if 0 < len(t) <= DESCRIPTION_CHARACTERS and t.isprintable() and not set("<>") & set(t))
        return [text for text in fit if text not in seen][:CANDIDATES]


async def propose(
    generate: Generate,
    skill: Skill,
    description: str,
    misses: Sequence[QueryResult],
    tried: Sequence[str],
    unseen: Sequence[str],
) -> list[str]:
    """`unseen` are the queries that judge the candidates, struck out even where the skill's own text quotes one."""
    struck = re.compile("|".join(rf"(?<!\w){re.escape(prompt)}(?!\w)" for prompt in unseen), re.IGNORECASE)
    given = _PROMPTS.render(
        "misses.md",
        name=skill.name,
        body=clip(struck.sub("[a request]", skill.body), _BODY_CHARACTERS),
        description=struck.sub("[a request]", description),
        misses=misses,
        tried=[struck.sub("[a request]", text) for text in tried if text != description],
    )
    system = _PROMPTS.render("improve.md", count=CANDIDATES, most=DESCRIPTION_CHARACTERS)
    limits = f"Each must have 1 to {DESCRIPTION_CHARACTERS} characters and no angle brackets."
    reply = await ask_for(
        _Descriptions, generate, "proposer", _messages(system, given), lambda r: None if r.usable(()) else limits
    )
    return reply.usable(tried)


def _messages(system: str, given: str) -> list[ChatMessage]:
    return [ChatMessageSystem(content=system), ChatMessageUser(content=given)]
