"""Has a model draft trigger queries, and writes them where `trigger` will find them."""

from collections.abc import Sequence

from inspect_ai.model import ChatMessageSystem, ChatMessageUser
from pydantic import BaseModel

from skill_eval_inspect.authoring.starter import QUERIES_FILE, DraftFile, write_draft
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.models.calls import Generate, ask_for
from skill_eval_inspect.prompts import Prompts
from skill_eval_inspect.skill.skill import Skill
from skill_eval_inspect.text.shortening import clip

QUERIES_OF_EACH_KIND = 10

_PROMPTS = Prompts(__package__)
_BODY_CHARACTERS = 12_000


class DraftedQueries(BaseModel):
    should_trigger: list[str]
    near_misses: list[str]


async def draft_queries(generate: Generate, skills: Sequence[Skill]) -> DraftedQueries:
    def objection(draft: DraftedQueries) -> str | None:
        different = {prompt for _, prompts in draft for prompt in prompts[:QUERIES_OF_EACH_KIND] if prompt.strip()}
        enough = len(different) == 2 * QUERIES_OF_EACH_KIND
        return None if enough else f"Give {QUERIES_OF_EACH_KIND} different requests of each kind."

    system = ChatMessageSystem(content=_PROMPTS.render("queries.md", count=QUERIES_OF_EACH_KIND))
    given = "\n\n".join(f"{s.name}: {s.description}\n\n{clip(s.body, _BODY_CHARACTERS)}" for s in skills)
    draft = await ask_for(DraftedQueries, generate, "proposer", [system, ChatMessageUser(content=given)], objection)
    return DraftedQueries(**{kind: prompts[:QUERIES_OF_EACH_KIND] for kind, prompts in draft})


def write_queries(config: Config, drafted: DraftedQueries, model: str) -> DraftFile:
    note = f"Model-written, by {model}, and not reviewed. Read each query and its label before use."
    queries = [
        {"query": prompt, "should_trigger": kind == "should_trigger"} for kind, prompts in drafted for prompt in prompts
    ]
    return write_draft(config, QUERIES_FILE, {"note": note, "queries": queries})
