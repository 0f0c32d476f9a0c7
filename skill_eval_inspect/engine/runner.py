"""The one runner of evals, probes, regradings and questions."""

from collections.abc import Sequence
from contextlib import suppress
from typing import cast

from skill_eval_inspect.config.options import RunnerOptions
from skill_eval_inspect.engine.jobs import Batch, Job, R
from skill_eval_inspect.errors import SkillEvalError
from skill_eval_inspect.grading.rubric import Rubric
from skill_eval_inspect.log import log, showing_log
from skill_eval_inspect.models.environment import command_environment
from skill_eval_inspect.models.gateway import Gateway
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.stop import Stop
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.sandboxes.docker.launching import spares
from skill_eval_inspect.sandboxes.specs import CONTAINER


class Runner:
    """Runs the jobs of one command under one `-j`, one budget and one stop signal."""

    def __init__(self, options: RunnerOptions, observer: Observer, ledger: Ledger | None = None) -> None:
        self.ledger = ledger or Ledger(options.max_cost)
        self._options = options
        self._observer = observer
        self._gateway = Gateway(self.ledger, Stop(), observer.say)

    def run(self, job: Job[R]) -> R:
        (result,) = self.run_all([job])
        if isinstance(result, SkillEvalError):
            raise result
        return result

    def run_all(self, jobs: Sequence[Job[R]]) -> list[R | SkillEvalError]:
        """Makes the runs of all the jobs together. A job that fails gives its error, and stops no other."""
        results: dict[Job[R], R | SkillEvalError] = {}

        def resume(job: Job[R], stopped: str | None, failure: SkillEvalError | None) -> Batch | None:
            try:
                return job.throw(failure) if failure else job.send(stopped)
            except StopIteration as ended:
                results[job] = cast(R, ended.value)
            except SkillEvalError as error:
                log.warning("job failed", error=str(error))
                results[job] = error
            return None

        stopped, failure = None, None
        with command_environment(), showing_log(self._options.debug):
            try:
                while batches := [b for job in jobs if job not in results and (b := resume(job, stopped, failure))]:
                    try:
                        self._make(batches)
                    except SkillEvalError as error:
                        failure = error
                    stopped = self._gateway.stop.reason
            except BaseException as error:
                for job in jobs:
                    # Each job keeps what has finished, then lets the error pass.
                    with suppress(type(error), StopIteration):
                        job.throw(error)
                raise
        return [results[job] for job in jobs]

    def _make(self, batches: Sequence[Batch]) -> None:
        if not (batches := [batch for batch in batches if batch.specs]) or self._gateway.stop.reason:
            return
        try:
            self._start_containers(batches)
            # Importing Inspect takes seconds, in which Docker starts the containers.
            from skill_eval_inspect.engine.inspect_eval import make_runs

            make_runs(batches, self._options, self._gateway, self._observer)
        finally:
            spares.remove()

    def _start_containers(self, batches: Sequence[Batch]) -> None:
        """Starts the containers of evals early. A probe often needs none, and a budget may never start a run."""
        evals = (spec.work for batch in batches for spec in batch.specs if isinstance(spec.goal, Rubric))
        wanted = [c for work in evals if work and work.sandbox.provider == CONTAINER and (c := work.sandbox.container)]
        slots = min((container.slots for container in wanted), default=0)
        # Any run may be first, so a spare that only some can use could sit idle and exceed the slots.
        if self.ledger.cap is None and (len(wanted) <= slots or len(set(wanted)) == 1):
            spares.start(wanted[:slots])
