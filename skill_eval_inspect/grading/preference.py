"""Asks the grader which of two arms' results is better, without telling it which is which."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby, pairwise, zip_longest
from typing import Literal

from anyio import to_thread
from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser, Content, ContentText
from pydantic import BaseModel

from skill_eval_inspect.grading.evidence import Evidence, room_in
from skill_eval_inspect.grading.pages import Block, Page
from skill_eval_inspect.models.calls import Generate, ask_for
from skill_eval_inspect.prompts import Prompts
from skill_eval_inspect.records.ids import ArmName
from skill_eval_inspect.records.preference import Pick
from skill_eval_inspect.records.snapshot import FinishedRun
from skill_eval_inspect.suite.cases import Case
from skill_eval_inspect.text.counting import counted

_PROMPTS = Prompts(__package__)
_IMAGES = 10
"""For each result. Every provider takes twice as many in one request."""


class _PickReply(BaseModel):
    reason: str
    choice: Literal["first", "second", "neither"]


async def pick_in_both_orders(
    generate: Generate, case: Case, runs: Mapping[ArmName, FinishedRun], *, model: str, shows_files: bool
) -> tuple[Pick, Pick]:
    room = room_in(model) // 3
    pages = {arm: await to_thread.run_sync(_result_page, run, room, shows_files) for arm, run in runs.items()}
    one, other = pages
    return await _pick(generate, case, pages, one, other), await _pick(generate, case, pages, other, one)


async def _pick(generate: Generate, case: Case, pages: Mapping[ArmName, Page], first: ArmName, second: ArmName) -> Pick:
    # Where the arms' prompts differ, the grader gets the one that does not name the skill.
    task = _PROMPTS.render("prefer-request.md", task=case.baseline_prompt or case.prompt, expected=case.expected_output)
    content: list[Content] = [
        ContentText(text=task),
        ContentText(text="The first result:"),
        *pages[first].content(),
        ContentText(text="The second result:"),
        *pages[second].content(),
        ContentText(text="The results end here. Which is better: the first, the second, or neither?"),
    ]
    messages: list[ChatMessage] = [
        ChatMessageSystem(content=_PROMPTS.render("prefer.md")),
        ChatMessageUser(content=content),
    ]
    reply = await ask_for(_PickReply, generate, "grader", messages)
    return Pick(first=first, picked={"first": first, "second": second}.get(reply.choice), reason=reply.reason)


def _result_page(run: FinishedRun, room: int, shows_files: bool) -> Page:
    """What the run delivered. Its calls are left out, because loading the skill would give the arm away."""
    messages = [step for step in run.snapshot.steps if not (step.is_call or step.subagent)]
    between_turns = tuple(step for step, after in pairwise(messages) if "user" in (step.kind, after.kind))
    delivered = replace(run, snapshot=run.snapshot.model_copy(update={"steps": between_turns}))
    page = Evidence(delivered, room=room, shows_files=shows_files).first_page()
    if len(page.images) <= _IMAGES:
        return page
    by_file = [list(images) for _, images in groupby(page.images, lambda image: image.file)]
    kept = [image for turn in zip_longest(*by_file) for image in turn if image][:_IMAGES]
    note = Block("pictures that you have not been shown", counted(len(page.images) - _IMAGES, "more picture"))
    return Page([*page.blocks, note], [image for image in page.images if image in kept])
