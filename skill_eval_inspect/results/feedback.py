"""A reviewer's comments and verdicts, which the report saves as `feedback.json` in the iteration's folder."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from pydantic import ConfigDict, Field

from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.ids import RunId
from skill_eval_inspect.records.loading import read_model
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.results.iteration import Iteration

FEEDBACK = "feedback.json"


class Review(Frozen):
    """Keeps fields that it does not know, because skill-creator's viewer writes this file too."""

    model_config = ConfigDict(extra="allow")

    run_id: str
    """The run's folder within the iteration, such as `eval-1-router/with_skill/run-2`."""
    feedback: str = ""
    verdicts: dict[str, bool] = Field(default_factory=dict)
    """The reviewer's own verdicts by assertion text, whether they confirm the grader's or correct it."""


class Feedback(Frozen):
    model_config = ConfigDict(extra="allow")

    reviews: tuple[Review, ...] = ()
    preferences: dict[str, str] = Field(default_factory=dict)
    """The reviewer's blind choices, by `<case folder>/run-<epoch>`: the name of the better arm, or "tie"."""


class UnusedCorrection(Frozen):
    """A verdict of the reviewer's with which the grader cannot be compared."""

    run_id: str
    text: str
    reason: str


class Corrections(NamedTuple):
    usable: dict[RunId, dict[str, bool]]
    """The reviewer's verdicts by run and assertion text."""
    unused: tuple[UnusedCorrection, ...]


def read_feedback(iteration: Iteration) -> Feedback:
    return read_feedback_file(iteration.folder / FEEDBACK)


def read_feedback_file(path: Path) -> Feedback:
    return read_model(Feedback, path) if path.exists() else Feedback()


def names_of(run: RunId) -> tuple[str, ...]:
    """What feedback may call the run: its folder, or as skill-creator's viewer does, its folder with dashes."""
    dashed = str(run).replace("/", "-")
    return tuple(dict.fromkeys((str(run), dashed, dashed.removesuffix("-run-1"))))


def corrections(iteration: Iteration, claims: Mapping[RunId, Collection[str]]) -> Corrections:
    """Sorts the reviewer's verdicts into those that `--calibrate` can use, and the rest with the reason for each.

    `claims` holds, for each run that can be graded again today, the assertions that the grader would be asked.
    """
    manifest, records = iteration.read()
    slugs = {case.id: case.slug for case in manifest.cases}
    runs = {RunId(slugs[record.case_id], record.arm, record.epoch): record for record in records}
    named = {name: run for run in runs for name in names_of(run)}
    usable: dict[RunId, dict[str, bool]] = {}
    unused = []
    for review in read_feedback(iteration).reviews:
        run = named.get(review.run_id)
        for text, passed in review.verdicts.items():
            if run and text in claims.get(run, ()):
                usable.setdefault(run, {})[text] = passed
            else:
                reason = _why_unused(runs[run], text, run in claims) if run else "This iteration has no such run."
                unused.append(UnusedCorrection(run_id=review.run_id, text=text, reason=reason))
    return Corrections(usable, tuple(unused))


def _why_unused(record: RunRecord, text: str, gradable: bool) -> str:
    if record.error:
        return "The run ended in an error."
    if any(verdict.text == text and verdict.by == "check" for verdict in record.grading.expectations):
        return "A check decides this assertion, not the grader."
    if not gradable:
        return "Its case was not selected, is gone from the suite, or has a new prompt, fixtures or setup."
    return "The assertion has been reworded or removed."
