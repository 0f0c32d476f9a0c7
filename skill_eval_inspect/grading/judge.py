"""Gives every assertion of a case its verdict on one stored run."""

from collections.abc import Mapping
from dataclasses import dataclass

from anyio import to_thread
from inspect_ai.util import collect

from skill_eval_inspect.checks.assertions import Assertion, Check, Claim
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import fingerprint
from skill_eval_inspect.grading.grader import PROMPT, Grader, Judgement
from skill_eval_inspect.models.calls import Generate, brief
from skill_eval_inspect.records.snapshot import FinishedRun, in_dependency_folder
from skill_eval_inspect.records.verdicts import NOT_GRADED, Expectation, Grading
from skill_eval_inspect.suite.cases import Case


@dataclass(frozen=True)
class Judge:
    case: Case
    command_keys: Mapping[int, str]
    """The key of each `command` check, by its place among the case's assertions."""
    grader_model: str
    votes: int
    shows_files: bool

    @property
    def grader_key(self) -> str:
        asked = self.case.baseline_prompt or self.case.prompt, self.case.expected_output, self.claims
        return fingerprint(PROMPT, asked, self.grader_model, self.votes, self.shows_files)

    @property
    def claims(self) -> list[str]:
        return [assertion.label for assertion in self.case.assertions if isinstance(assertion, Claim)]

    async def grade(self, run: FinishedRun, generate: Generate, earlier: Grading | None = None) -> Grading:
        """The grader's `earlier` verdicts are kept if it would be asked the same again."""
        earlier = earlier or Grading()
        rulings = [Judgement(e.passed, e.evidence, e.votes) for e in earlier.expectations if e.by == "grader"]
        unseen = earlier.unseen
        if earlier.grader_key != self.grader_key or any(ruling.passed is None for ruling in rulings):
            rulings, unseen = await self._vote(run, generate)
        expectations = await to_thread.run_sync(self._expectations, run, rulings)
        by = self.grader_model, self.votes
        return Grading(expectations=expectations, unseen=unseen, grader_key=self.grader_key, graded_by=by)

    async def _vote(self, run: FinishedRun, generate: Generate) -> tuple[list[Judgement], tuple[str, ...]]:
        if not self.claims:
            return [], ()
        graders = [Grader(generate, self.case, self.claims, run, files=self.shows_files) for _ in range(self.votes)]

        async def ballot(grader: Grader) -> list[Judgement]:
            try:
                return await grader.judge()
            except Exception as error:
                # Raising would have Inspect run the agent again, when only the grading is lost.
                return [Judgement(None, NOT_GRADED + brief(error))] * len(self.claims)

        ballots = await collect(*map(ballot, graders))
        return [_majority(votes) for votes in zip(*ballots, strict=True)], tuple(graders[0].unseen)

    def _expectations(self, run: FinishedRun, rulings: list[Judgement]) -> tuple[Expectation, ...]:
        remaining = iter(rulings)
        return tuple(
            Expectation(
                text=assertion.label,
                weight=assertion.weight,
                counted=assertion.counted,
                by="grader" if isinstance(assertion, Claim) else "check",
                **(next(remaining) if isinstance(assertion, Claim) else self._check(place, assertion, run))._asdict(),
            )
            for place, assertion in enumerate(self.case.assertions)
        )

    def _check(self, place: int, assertion: Assertion, run: FinishedRun) -> Judgement:
        if not isinstance(assertion, Check):
            verdict = run.snapshot.commands.get(self.command_keys[place])
            if verdict is None:
                return Judgement(None, "This command check is new or changed, so it needs a new run.")
        elif any(in_dependency_folder(glob) and glob not in run.snapshot.named for glob in assertion.named_paths):
            return Judgement(None, "This check looks into a folder that the snapshot left out, so it needs a new run.")
        else:
            try:
                verdict = assertion.verdict(run)
            except (InputError, TimeoutError) as error:
                return Judgement(None, str(error))
        return Judgement(verdict.passed, verdict.evidence)


def _majority(votes: tuple[Judgement, ...]) -> Judgement:
    for side in (True, False):
        agreeing = [vote for vote in votes if vote.passed is side]
        if len(agreeing) * 2 > len(votes):
            return agreeing[0]._replace(votes=None if len(agreeing) == len(votes) else f"{len(agreeing)}/{len(votes)}")
    return next((vote for vote in votes if vote.passed is None), Judgement(None, "The grader's votes were tied."))
