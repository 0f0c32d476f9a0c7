"""Asks the grader for its verdicts on one run. A pass stands only if its quote is really in the record."""

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from anyio import to_thread
from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser, ContentText, ModelOutput
from pydantic import BaseModel

from skill_eval_inspect.checks.assertions import Claim
from skill_eval_inspect.errors import UnusableReplyError
from skill_eval_inspect.grading.evidence import Evidence, step_ranges
from skill_eval_inspect.grading.pages import Page
from skill_eval_inspect.log import log
from skill_eval_inspect.models.calls import Generate, ask_for
from skill_eval_inspect.prompts import Prompts
from skill_eval_inspect.reading.globs import matching
from skill_eval_inspect.records.snapshot import FinishedRun
from skill_eval_inspect.records.verdicts import Verdict
from skill_eval_inspect.suite.cases import Case
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.shortening import clip

PROMPTS = Prompts(__package__)
MORE_PAGES = 5
"""Further calls for one run, made only while a verdict depends on something that the grader has not read."""

_SMALLEST_ROOM = 8000
_STEPS = re.compile(r"steps? (\d{1,9})(?: ?(?:to|-) ?(\d{1,9}))?", re.IGNORECASE)


class _TooLongError(UnusableReplyError):
    pass


class _Answer(BaseModel):
    """What the grader replies about one assertion."""

    id: int
    reason: str
    basis: Literal["quote", "image", "absence", "unseen"]
    quote: str
    files: list[str]
    passed: bool


class _Answers(BaseModel):
    verdicts: list[_Answer]


class _Unread(NamedTuple):
    steps: list[int]
    files: list[str]

    def __bool__(self) -> bool:
        return bool(self.steps or self.files)


class Vote(NamedTuple):
    """The outcome of asking the grader once about every claim."""

    verdicts: list[Verdict]
    unseen: list[str]
    requests: list[str]
    """The text of each request that the grader was sent."""


async def ask_grader(
    generate: Generate, case: Case, claims: Sequence[Claim], run: FinishedRun, *, room: int, shows_files: bool
) -> Vote:
    """If the provider finds a page of `room` characters too long, it starts again with smaller pages."""
    while True:
        try:
            return await _Grader(generate, case, claims, room).read(run, shows_files=shows_files)
        except _TooLongError:
            if (room := room * 2 // 3) < _SMALLEST_ROOM:
                raise
            log.info("the record did not fit the grader's context", characters_next=room)


class _Grader:
    _evidence: Evidence

    def __init__(self, generate: Generate, case: Case, claims: Sequence[Claim], room: int) -> None:
        self._generate = generate
        self._case = case
        self._claims = dict(enumerate(claims, 1))
        self._room = room
        self._answers: dict[int, _Answer] = {}
        self._pages: dict[int, Page] = {}
        """The page on which each answer was given."""
        self._requests: list[str] = []

    async def read(self, run: FinishedRun, *, shows_files: bool) -> Vote:
        labels = [claim.label for claim in self._claims.values()]
        room = max(self._room - len(self._brief(list(self._claims))), self._room // 2)
        self._evidence = await to_thread.run_sync(lambda: Evidence(run, labels, room=room, shows_files=shows_files))
        await self._ask(list(self._claims), await to_thread.run_sync(self._evidence.first_page))
        for _ in range(MORE_PAGES):
            waiting = {number: unread for number, answer in self._answers.items() if (unread := self._unread(answer))}
            steps = {step for unread in waiting.values() for step in unread.steps}
            files = {path for unread in waiting.values() for path in unread.files}
            if not waiting or (page := await to_thread.run_sync(self._evidence.next_page, steps, files)) is None:
                break
            await self._ask(sorted(waiting), page)
        return Vote([self._verdict(number) for number in self._claims], self._evidence.unseen, self._requests)

    async def _ask(self, numbers: list[int], page: Page) -> None:
        closing = ContentText(text=f"The record ends here. Give your verdicts on assertions {numbers}.")
        request = ChatMessageUser(content=[ContentText(text=self._brief(numbers)), *page.content(), closing])
        messages: list[ChatMessage] = [ChatMessageSystem(content=PROMPTS.render("grader.md")), request]
        self._requests.append(request.text)
        reply = await ask_for(_Answers, self._call, "grader", messages, lambda r: self._objection(r, numbers, page))
        for answer in reply.verdicts:
            earlier = self._answers.get(answer.id)
            # Finding nothing on one more page leaves the verdict as it was.
            if not (earlier and earlier.basis == answer.basis == "absence"):
                self._answers[answer.id], self._pages[answer.id] = answer, page

    async def _call(self, *arguments: Any, **options: Any) -> ModelOutput:
        output = await self._generate(*arguments, **options)
        if output.stop_reason == "model_length":
            raise _TooLongError("The record does not fit the grader's context. Use a larger --grader-model.")
        return output

    def _brief(self, numbers: list[int]) -> str:
        claims = {number: self._claims[number] for number in numbers}
        references = {number: claim.reference for number, claim in claims.items() if claim.reference}
        return PROMPTS.render(
            "request.md",
            # Where the arms' prompts differ, both are graded against the one that does not name the skill.
            task=self._case.baseline_prompt or self._case.prompt,
            expected=self._case.expected_output,
            references={n: clip(text, self._room // 3 // len(references)) for n, text in references.items()},
            earlier={number: self._answers[number].reason for number in numbers if number in self._answers},
            claims=claims,
        )

    def _objection(self, reply: _Answers, numbers: list[int], page: Page) -> str | None:
        """What is wrong with the reply, if anything."""
        if sorted(answer.id for answer in reply.verdicts) != numbers:
            return f"Give exactly one verdict for each of these ids: {numbers}."
        for answer in reply.verdicts:
            if self._unread(answer) or self._without_picture(answer, page):
                continue
            if answer.basis == "unseen":
                return f"You have been shown all there is of what verdict {answer.id} names. Decide it."
            if answer.passed and answer.basis == "image" and not page.images:
                return f"Verdict {answer.id} rests on an image, and there is none."
            if answer.passed and answer.basis == "quote" and not page.source_of(answer.quote):
                return f"The quote for verdict {answer.id} is not in the record. Copy it exactly, or fail it."
        return None

    def _named_files(self, answer: _Answer) -> list[str]:
        if (files := self._evidence.files) is None:
            return []
        globs = [name.removeprefix("/workspace/") for name in answer.files]
        return [path for glob in globs for path in matching(glob, files.paths)] if globs else files.work

    def _unread(self, answer: _Answer) -> _Unread:
        """The steps and files, not yet shown in full, on which the answer depends."""
        if answer.basis not in ("absence", "unseen"):
            return _Unread([], [])
        steps, files = self._evidence.steps.unseen, self._evidence.files
        if answer.files and "answer" not in answer.files:
            spans = [(int(m[1]), int(m[2] or m[1])) for name in answer.files if (m := _STEPS.match(name))]
            steps = [step for step in steps if any(first <= step <= last for first, last in spans)]
        if files is None:
            return _Unread(steps, [])
        if answer.basis == "unseen":
            return _Unread(steps, [path for path in self._named_files(answer) if files.why_unseen(path)])
        # A document that does not open cannot hold what was asked for, so it does not hold up a fail.
        hiding = (path for path in self._named_files(answer) if files.could_hide_something(path))
        return _Unread(steps, [path for path in hiding if answer.passed or not files.is_broken(path)])

    def _without_picture(self, answer: _Answer, page: Page) -> list[str]:
        """The files whose looks the answer depends on, and of which there is no picture or only a partial one."""
        files, named = self._evidence.files, self._named_files(answer)
        if files and answer.basis == "unseen":
            return [path for path in named if files.has_no_picture(path) or files.has_caveats(path)]
        if files and answer.basis == "image" and not any(image.file in named for image in page.images):
            return [path for path in named if files.has_no_picture(path)]
        return []

    def _verdict(self, number: int) -> Verdict:
        answer, page = self._answers[number], self._pages[number]
        if unpictured := self._without_picture(answer, page):
            evidence = f"Undecided: it depends on how {listing(unpictured)} looks, and no picture shows that."
            return Verdict(passed=None, evidence=f"{evidence} {answer.reason}", file=unpictured[0])
        if (unread := self._unread(answer)) or answer.basis == "unseen":
            what = listing([*step_ranges(unread.steps), *unread.files]) or "what it asked for"
            advice = "Name the file in the assertion, or use a check."
            return Verdict(passed=None, evidence=f"Undecided: the grader could not read all of {what}. {advice}")
        if source := page.source_of(answer.quote):
            evidence = f'{answer.reason} "{answer.quote}"'
            return Verdict(passed=answer.passed, evidence=evidence, step=source.step, file=source.file)
        named = self._named_files(answer) if answer.files else []
        return Verdict(passed=answer.passed, evidence=answer.reason, file=named[0] if len(named) == 1 else None)
