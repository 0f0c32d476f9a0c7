"""Gives every assertion of a case its verdict on one stored run."""

from collections.abc import Sequence

from anyio import to_thread
from inspect_ai.util import collect

from skill_eval_inspect.checks.assertions import Assertion, Check, Claim
from skill_eval_inspect.checks.file_checks import FileExists
from skill_eval_inspect.checks.paths import entered_folders, named_folders
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import fingerprint
from skill_eval_inspect.grading.evidence import room_in
from skill_eval_inspect.grading.grader import PROMPTS, Vote, ask_grader
from skill_eval_inspect.grading.rubric import Rubric
from skill_eval_inspect.log import log
from skill_eval_inspect.models.calls import Generate, brief
from skill_eval_inspect.records.snapshot import FinishedRun, Snapshot
from skill_eval_inspect.records.verdicts import NOT_GRADED, Grading, Verdict
from skill_eval_inspect.suite.cases import Case


def _grader_key(rubric: Rubric) -> str:
    """Hashes all that the grader is asked, apart from the run."""
    case = rubric.case
    claims = [(claim.label, claim.reference) for claim in _claims(case)]
    asked = case.baseline_prompt or case.prompt, case.expected_output, claims
    return fingerprint(PROMPTS.hash, asked, rubric.grader_model, rubric.votes, rubric.shows_files)


async def grade_run(rubric: Rubric, run: FinishedRun, generate: Generate, earlier: Grading | None = None) -> Grading:
    """The grader's `earlier` verdicts are kept if it would be asked the same again."""
    key, graded = _grader_key(rubric), Grading()
    if earlier and earlier.grader_key == key:
        graded = earlier.model_copy(update={"expectations": [v for v in earlier.expectations if v.by == "grader"]})
    undecided = not graded.expectations or any(verdict.passed is None for verdict in graded.expectations)
    if undecided and _claims(rubric.case) and not run.snapshot.aborted:
        graded = await _vote(rubric, run, generate)
    verdicts = await to_thread.run_sync(_verdicts, rubric, run, graded.expectations)
    by = rubric.grader_model, rubric.votes
    return graded.model_copy(update={"expectations": verdicts, "grader_key": key, "graded_by": by})


def _claims(case: Case) -> list[Claim]:
    return [assertion for assertion in case.assertions if isinstance(assertion, Claim)]


async def _vote(rubric: Rubric, run: FinishedRun, generate: Generate) -> Grading:
    """The grader's verdicts on the claims alone."""
    claims, room = _claims(rubric.case), room_in(rubric.grader_model)

    async def one_vote() -> Vote:
        try:
            return await ask_grader(generate, rubric.case, claims, run, room=room, shows_files=rubric.shows_files)
        except Exception as error:
            # Raising would have Inspect run the agent again, when only the grading is lost.
            log.warning("the grader gave no verdicts", reason=brief(error))
            return Vote([Verdict(passed=None, evidence=NOT_GRADED + brief(error))] * len(claims), [], [])

    votes = await collect(*(one_vote() for _ in range(rubric.votes)))
    first = next((vote for vote in votes if vote.requests), votes[0])
    return Grading(
        expectations=tuple(_majority(verdicts) for verdicts in zip(*(vote.verdicts for vote in votes), strict=True)),
        unseen=tuple(first.unseen),
        shown=tuple(run.store.add(request.encode(errors="replace")) for request in first.requests),
    )


def _majority(votes: tuple[Verdict, ...]) -> Verdict:
    for side in (True, False):
        agreeing = [vote for vote in votes if vote.passed is side]
        if len(agreeing) * 2 > len(votes):
            opposed = any(vote.passed is (not side) for vote in votes)
            return agreeing[0].model_copy(update={"votes": f"{len(agreeing)}/{len(votes)}" if opposed else None})
    tied = Verdict(passed=None, evidence="The grader's votes were tied.")
    return next((vote for vote in votes if vote.passed is None), tied)


def _verdicts(rubric: Rubric, run: FinishedRun, of_claims: Sequence[Verdict]) -> tuple[Verdict, ...]:
    """Runs the checks, and puts their verdicts and the grader's in the order of the assertions."""
    remaining, verdicts = iter(of_claims), []
    for place, assertion in enumerate(rubric.case.assertions):
        if run.snapshot.aborted:
            verdict = Verdict(passed=False, evidence=run.snapshot.aborted)
        elif isinstance(assertion, Claim):
            verdict = next(remaining)
        elif isinstance(assertion, Check):
            verdict = _check(assertion, run)
        else:
            stale = Verdict(passed=None, evidence="This command check is new or changed, so it needs a new run.")
            verdict = run.snapshot.commands.get(rubric.command_keys[place], stale)
        verdicts.append(_of(assertion, verdict))
    return tuple(verdicts)


def _of(assertion: Assertion, verdict: Verdict) -> Verdict:
    by = "grader" if isinstance(assertion, Claim) else "check"
    about = {"text": assertion.label, "weight": assertion.weight, "counted": assertion.counted, "by": by}
    return verdict.model_copy(update=about)


def _check(check: Check, run: FinishedRun) -> Verdict:
    if folder := _left_out_folder(check, run.snapshot):
        evidence = f"This check is new and looks into {folder}, which the snapshot left out, so it needs a new run."
        return Verdict(passed=None, evidence=evidence)
    try:
        return check.verdict(run)
    except InputError as error:
        return Verdict(passed=None, evidence=str(error))


def _left_out_folder(check: Check, snapshot: Snapshot) -> str | None:
    """A folder that the check needs, and whose files were not kept because no check of the time needed them."""
    if not check.glob or check.glob in snapshot.named:
        return None
    needed = entered_folders(check.glob) if isinstance(check, FileExists) else named_folders(check.glob)
    folders = [*snapshot.closed, *(f"{repository.path}/.git" for repository in snapshot.repositories)]
    return next((folder for folder in folders if folder.rpartition("/")[2] in needed), None)
