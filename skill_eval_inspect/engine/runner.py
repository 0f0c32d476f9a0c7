"""The one runner of evals, probes, regradings and questions."""

from collections.abc import Sequence
from typing import cast

from skill_eval_inspect.config.options import RunnerOptions
from skill_eval_inspect.engine.inspect_folders import writable_inspect_folders
from skill_eval_inspect.engine.jobs import Batch, Job, R, as_batches
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.grading.rubric import Rubric
from skill_eval_inspect.log import showing_log
from skill_eval_inspect.models.environment import command_environment
from skill_eval_inspect.models.gateway import Gateway
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.stop import Stop
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.sandboxes.specs import CONTAINER, ContainerSpec


class Runner:
    """Makes the runs of one command under one `-j`, one budget and one stop signal."""

    def __init__(self, options: RunnerOptions, observer: Observer, ledger: Ledger | None = None) -> None:
        if ledger and options.max_cost is not None and (ledger.cap is None or ledger.cap > options.max_cost):
            raise InputError(
                "The ledger's cap is the budget, so a lower max_cost would not hold. Give only one of them."
            )
        self.ledger = ledger or Ledger(options.max_cost)
        self._options = options
        self._observer = observer
        self._gateway = Gateway(self.ledger, Stop(), observer.say)

    def run(self, job: Job[R]) -> R:
        """Makes each batch of runs that the job yields, and returns its result."""
        with command_environment(), showing_log(self._options.debug), writable_inspect_folders():
            try:
                batches = next(job)
                while True:
                    try:
                        self._make(as_batches(batches))
                    except BaseException as error:
                        batches = job.throw(error)
                    else:
                        batches = job.send(self._gateway.stop.reason)
            except StopIteration as ended:
                return cast(R, ended.value)

    def _make(self, batches: Sequence[Batch]) -> None:
        if not (batches := [batch for batch in batches if batch.specs]) or self._gateway.stop.reason:
            return
        # A command that makes no run does not pay for importing Docker's client.
        from skill_eval_inspect.sandboxes.docker.launching import spares

        try:
            spares.start(self._early_containers(batches))
            # Importing Inspect takes seconds, in which Docker starts the containers.
            from skill_eval_inspect.engine.inspect_eval import make_runs

            make_runs(batches, self._options, self._gateway, self._observer)
        finally:
            spares.remove()

    def _early_containers(self, batches: Sequence[Batch]) -> list[ContainerSpec]:
        """Those of evals, to start at once. A probe often needs none, and a budget may never start a run."""
        evals = (spec.work for batch in batches for spec in batch.specs if isinstance(spec.goal, Rubric))
        wanted = [c for work in evals if work and work.sandbox.provider == CONTAINER and (c := work.sandbox.container)]
        slots = min((container.slots for container in wanted), default=0)
        # Any run may be first, so a spare that only some can use could sit idle and exceed the slots.
        if self.ledger.cap is None and (len(wanted) <= slots or len(set(wanted)) == 1):
            return wanted[:slots]
        return []
