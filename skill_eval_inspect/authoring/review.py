"""Asks a model what makes each case unfair or hard to grade, and which parts of the skill no case exercises."""

from collections.abc import Sequence
from dataclasses import dataclass

from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser
from pydantic import BaseModel

from skill_eval_inspect.authoring.describing import PROMPTS
from skill_eval_inspect.config.options import EvalOptions
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.models.calls import Generate, ask_for
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.plan.fairness import workspaces
from skill_eval_inspect.plan.plan import planned
from skill_eval_inspect.skill.skill import Subject
from skill_eval_inspect.suite.cases import Case, Suite
from skill_eval_inspect.suite.staged import skill_paths
from skill_eval_inspect.text.shortening import clip

CASES_PER_QUESTION = 8

_SUITE_CHARACTERS = 100_000


class CompoundAssertion(BaseModel):
    assertion: int
    parts: list[str]


class CaseReview(BaseModel):
    """Cases and assertions are numbered from 1, as the model was shown them."""

    case: int
    baseline_prompt: str = ""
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
    own_files: Sequence[str]
    """The fixtures that are the skill's own files."""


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
                own_files=workspaces(case, plan.arms, is_skill_file, plan.inputs).withheld,
            )
            for case in cases
        ]


async def review_cases(
    generate: Generate, subject: Subject, skill_text: str, cases: Sequence[CaseUnderReview]
) -> list[CaseReview]:
    """One review for each case, in their order."""

    def in_order(reply: _CaseReviews) -> list[CaseReview]:
        by_number = {review.case: review for review in reply.cases}
        return [by_number.get(number, CaseReview(case=number)) for number in range(1, len(cases) + 1)]

    def objection(reply: _CaseReviews) -> str | None:
        if any(not 1 <= review.case <= len(cases) for review in reply.cases):
            return f"The cases are numbered from 1 to {len(cases)}."
        faults = (_fault(review, one, subject) for review, one in zip(in_order(reply), cases, strict=True))
        return " ".join(filter(None, faults)) or None

    messages = _messages("review.md", skill_text, PROMPTS.render("review_cases.md", cases=cases))
    return in_order(await ask_for(_CaseReviews, generate, "proposer", messages, objection))


async def find_unexercised(generate: Generate, skill_text: str, cases: Sequence[Case]) -> list[str]:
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
    return None


def _messages(template: str, skill_text: str, given: str) -> list[ChatMessage]:
    return [ChatMessageSystem(content=PROMPTS.render(template, skill=skill_text)), ChatMessageUser(content=given)]
