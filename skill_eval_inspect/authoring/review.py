"""Asks a model what makes each case unfair or hard to grade, and which parts of the skill no case exercises."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import cast

from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser
from pydantic import BaseModel

from skill_eval_inspect.authoring.describing import PROMPTS
from skill_eval_inspect.authoring.questions import Asker
from skill_eval_inspect.config.options import EvalOptions
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.engine.jobs import Job
from skill_eval_inspect.models.calls import Generate, ask_for
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.plan.fairness import exclusion, workspaces
from skill_eval_inspect.plan.plan import planned
from skill_eval_inspect.records.ids import CaseId
from skill_eval_inspect.skill.skill import Subject
from skill_eval_inspect.suite.cases import Case, Suite
from skill_eval_inspect.suite.staged import skill_paths
from skill_eval_inspect.text.shortening import clip

CASES_PER_QUESTION = 8

_SUITE_CHARACTERS = 100_000


class CompoundAssertion(BaseModel):
    assertion: int
    parts: list[str]


class RewordedTurn(BaseModel):
    turn: int
    text: str


class CaseReview(BaseModel):
    """Cases, turns and assertions are numbered from 1, as the model was shown them."""

    case: int
    baseline_prompt: str = ""
    reworded_turns: list[RewordedTurn] = []
    skill_only_assertions: list[int] = []
    skill_only_files: list[str] = []
    missing_inputs: list[str] = []
    compound_assertions: list[CompoundAssertion] = []


class _CaseReviews(BaseModel):
    cases: list[CaseReview]


class _Coverage(BaseModel):
    not_exercised: list[str]


@dataclass(frozen=True)
class CaseUnderReview:
    case: Case
    needs_baseline_prompt: bool
    turns_to_reword: Sequence[int]
    """The numbers of the later messages that name the skill."""
    own_files: Sequence[str]
    """The fixtures that are the skill's own files."""
    excluded_otherwise: str | None
    """Any other reason why the case is not in the lift."""


@dataclass(frozen=True)
class SuiteReview:
    by_case: dict[CaseId, CaseReview] = field(default_factory=dict)
    not_exercised: Sequence[str] = ()
    failure: str | None = None
    """Why a part of the review is missing."""

    def of(self, reviewed: CaseUnderReview) -> CaseReview:
        """An empty review where the model gave none."""
        return self.by_case.get(reviewed.case.id, CaseReview(case=0))


def cases_to_review(cases: Sequence[Case], config: Config, subject: Subject, suite: Suite) -> list[CaseUnderReview]:
    """Each case, with what would keep it out of the lift of `validate`."""
    if not cases:
        return []
    is_skill_file = skill_paths(config, subject, suite)
    with planned(config, subject, suite, EvalOptions(), Observer(), build=False, solutions=True) as plan:
        return [
            CaseUnderReview(
                case,
                needs_baseline_prompt=subject.is_named_in(case.prompt) and not case.baseline_prompt,
                turns_to_reword=[n for n, turn in enumerate(case.turns, 1) if subject.is_named_in(turn)],
                own_files=workspaces(case, plan.arms, is_skill_file, plan.inputs).withheld,
                excluded_otherwise=exclusion(case.model_copy(update={"prompt": "", "turns": ()}), plan.arms, ()),
            )
            for case in cases
        ]


def review_suite(
    asker: Asker, subject: Subject, skill_text: str, suite: Suite, cases: Sequence[CaseUnderReview], folder: Path
) -> Job[SuiteReview]:
    starts = range(0, len(cases), CASES_PER_QUESTION)
    groups = {f"review-{number}": cases[at : at + CASES_PER_QUESTION] for number, at in enumerate(starts, 1)}
    questions = {
        name: partial(_review_cases, subject=subject, skill_text=skill_text, cases=group)
        for name, group in groups.items()
    }
    coverage = partial(_find_unexercised, skill_text=skill_text, cases=suite.cases)
    answers = yield from asker.ask({**questions, "coverage": coverage}, folder)
    by_case: dict[CaseId, CaseReview] = {}
    for name in groups:
        by_case |= cast(dict[CaseId, CaseReview], answers.by_name.get(name, {}))
    return SuiteReview(by_case, cast(list[str], answers.by_name.get("coverage", [])), answers.failure)


async def _review_cases(
    generate: Generate, subject: Subject, skill_text: str, cases: Sequence[CaseUnderReview]
) -> dict[CaseId, CaseReview]:
    def in_order(reply: _CaseReviews) -> list[CaseReview]:
        by_number = {review.case: review for review in reply.cases}
        return [by_number.get(number, CaseReview(case=number)) for number in range(1, len(cases) + 1)]

    def objection(reply: _CaseReviews) -> str | None:
        if any(not 1 <= review.case <= len(cases) for review in reply.cases):
            return f"The cases are numbered from 1 to {len(cases)}."
        faults = (_fault(review, one, subject) for review, one in zip(in_order(reply), cases, strict=True))
        return " ".join(filter(None, faults)) or None

    messages = _messages("review.md", skill_text, PROMPTS.render("review_cases.md", cases=cases))
    reviews = in_order(await ask_for(_CaseReviews, generate, "proposer", messages, objection))
    return {one.case.id: review for one, review in zip(cases, reviews, strict=True)}


async def _find_unexercised(generate: Generate, skill_text: str, cases: Sequence[Case]) -> list[str]:
    share = _SUITE_CHARACTERS // len(cases)
    summaries = ("\n".join([case.prompt, *(f"- {a.label}" for a in case.assertions)]) for case in cases)
    given = "\n".join(f"<case>\n{clip(summary, share)}\n</case>" for summary in summaries)
    reply = await ask_for(_Coverage, generate, "proposer", _messages("coverage.md", skill_text, given))
    return [part.strip() for part in reply.not_exercised if part.strip()]


def _fault(review: CaseReview, reviewed: CaseUnderReview, subject: Subject) -> str | None:
    """What makes a review unusable, in words for the model."""
    count, prompt = len(reviewed.case.assertions), review.baseline_prompt.strip()
    numbers = [*review.skill_only_assertions, *(compound.assertion for compound in review.compound_assertions)]
    if any(not 1 <= number <= count for number in numbers):
        return f"Case {review.case} has {count} assertions, numbered from 1."
    if any(len([part for part in compound.parts if part.strip()]) < 2 for compound in review.compound_assertions):
        return f"In case {review.case}, give each compound assertion two parts or more."
    if reviewed.needs_baseline_prompt and not prompt:
        return f"Case {review.case} needs a baseline_prompt."
    if subject.is_named_in(prompt):
        return f"The baseline_prompt of case {review.case} still names the skill."
    reworded = {one.turn for one in review.reworded_turns if one.text.strip() and not subject.is_named_in(one.text)}
    if lacking := [number for number in reviewed.turns_to_reword if number not in reworded]:
        return f"Reword turn {lacking[0]} of case {review.case} so that it does not name the skill."
    return None


def _messages(template: str, skill_text: str, given: str) -> list[ChatMessage]:
    return [ChatMessageSystem(content=PROMPTS.render(template, skill=skill_text)), ChatMessageUser(content=given)]
