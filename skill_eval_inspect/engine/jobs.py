"""What a command hands to the runner, and what it gets back.

A job is a generator. It yields a batch of runs, and is resumed when they have all ended, with the reason why the
command was stopped, or None. On Ctrl-C, KeyboardInterrupt is raised at the `yield`. What it returns is its result.
"""

from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from skill_eval_inspect.errors import SkillEvalError, StoppedError
from skill_eval_inspect.log import log
from skill_eval_inspect.plan.specs import RunSpec
from skill_eval_inspect.records.manifest import Manifest
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.records.snapshot import FinishedRun
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.records.usage import Usage

R = TypeVar("R")


@dataclass(frozen=True)
class RunResult:
    record: RunRecord
    left: FinishedRun | None = None
    """What the agent of an eval left."""
    skills_loaded: tuple[str, ...] = ()
    """The skills that the agent of a probe loaded."""
    answer: object = None
    """The answer to a question."""


@dataclass(frozen=True, kw_only=True)
class Batch:
    """Runs whose results belong in one folder."""

    skill: str
    folder: Path
    """Gets the Inspect logs and our own log."""
    store: Store
    """Holds the files that the specs name, and takes those that the runs leave."""
    specs: Sequence[RunSpec]
    finished: Callable[[RunSpec, RunResult], str]
    """Keeps one result, and returns a word for the progress line. A run that never started has no result."""
    charged: Callable[[str, Usage], None] = lambda role, usage: None
    """Hears of each paid model call."""
    manifest: Manifest | None = None
    """Goes into the logs, so that `report` can rebuild an iteration from them alone."""

    @property
    def logs(self) -> Path:
        return self.folder / "logs"


Job = Generator[Batch | list[Batch], str | None, R]


def together(jobs: Sequence[Job[R]], *, all_or_none: bool = False) -> Job[list[R | SkillEvalError]]:
    """Several jobs as one, whose runs are made at the same time.

    A job that fails gives its error as its result and stops no other, unless it is `all_or_none`.
    """
    results: dict[Job[R], R | SkillEvalError] = {}
    stopped: str | None = None
    failure: SkillEvalError | None = None

    def next_batches(job: Job[R]) -> list[Batch]:
        try:
            return as_batches(job.throw(failure) if failure else job.send(stopped))
        except StopIteration as ended:
            results[job] = ended.value
        except SkillEvalError as error:
            log.warning("job failed", error=str(error))
            if all_or_none:
                raise
            results[job] = error
        return []

    try:
        while batches := [batch for job in jobs if job not in results for batch in next_batches(job)]:
            try:
                stopped, failure = (yield batches), None
            except SkillEvalError as error:
                failure = error
    except BaseException as error:
        for job in jobs:
            # Each job keeps what has finished, then lets the error pass.
            with suppress(type(error), StopIteration):
                job.throw(error)
        raise
    return [results[job] for job in jobs]


def as_batches(yielded: Batch | list[Batch]) -> list[Batch]:
    return yielded if isinstance(yielded, list) else [yielded]


def answer_to(
    question: RunSpec, skill: str, folder: Path, charged: Callable[[str, Usage], None] = lambda role, usage: None
) -> Job[object]:
    """Asks one question. Raises StoppedError if no answer can be had."""
    results: list[RunResult] = []

    def finished(spec: RunSpec, result: RunResult) -> str:
        results.append(result)
        return "no answer" if result.record.error else "answered"

    stopped = yield Batch(
        skill=skill, folder=folder, store=Store(folder / "files"), specs=[question], finished=finished, charged=charged
    )
    if not results or results[0].record.error:
        raise StoppedError(stopped or results[0].record.error)
    return results[0].answer
