"""Hands the runs of several batches to Inspect as one eval."""

import asyncio
import contextvars
import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import inspect_ai
from anyio import to_thread
from inspect_ai import Task, TaskSource
from inspect_ai.log import EvalLog, EvalSample
from inspect_ai.model import Model

from skill_eval_inspect.agents.builtin import registry_tools
from skill_eval_inspect.config.choices import Effort
from skill_eval_inspect.config.options import RunnerOptions
from skill_eval_inspect.engine.active_run import ActiveRun
from skill_eval_inspect.engine.jobs import Batch
from skill_eval_inspect.engine.logs import plain_error
from skill_eval_inspect.engine.queueing import RunQueue
from skill_eval_inspect.engine.tasks import RunTask
from skill_eval_inspect.errors import PrerequisiteError
from skill_eval_inspect.grading.rubric import Rubric
from skill_eval_inspect.log import log
from skill_eval_inspect.models.calls import brief
from skill_eval_inspect.models.environment import settle
from skill_eval_inspect.models.gateway import Gateway
from skill_eval_inspect.models.meter import Meter
from skill_eval_inspect.models.prices import Prices
from skill_eval_inspect.models.providers import connect, disconnect
from skill_eval_inspect.models.trial import try_grader
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.plan.specs import RunSpec
from skill_eval_inspect.rendering.renderer import Renderer
from skill_eval_inspect.text.counting import counted


def make_runs(batches: Sequence[Batch], options: RunnerOptions, gateway: Gateway, observer: Observer) -> None:
    """Gives each result to its batch as the run ends. A fault is retried once, and a limit is no fault."""
    registry_tools([*{name for b in batches for s in b.specs if s.work for name in s.work.input.registry_tools}])
    evaluation = _Eval(batches, options.concurrency, options.debug, gateway, observer)
    evaluation.run()
    if (again := evaluation.to_repeat_alone) and not gateway.stop.reason:
        count = counted(sum(len(batch.specs) for batch in again), "run")
        observer.say(f"{count} timed out while other runs shared the machine, and will be made again, one at a time.")
        _Eval(again, 1, options.debug, gateway, observer).run()


class _Eval:
    def __init__(
        self, batches: Sequence[Batch], concurrency: int, debug: bool, gateway: Gateway, observer: Observer
    ) -> None:
        """Connects to the models, which fails before any call if one cannot be reached."""
        self._batches = batches
        self._debug = debug
        self._gateway = gateway
        self._observer = observer
        self._models: list[Model] = []
        self._connect = cache(lambda name, effort: self._new_connection(name, effort, concurrency))
        self._grader_trials: dict[str, asyncio.Task[None]] = {}
        self._any_ended = False
        slots = (spec.work.sandbox.slots for batch in batches for spec in batch.specs if spec.work)
        self._crowded_out: list[ActiveRun] = []
        queue = self._queue = RunQueue(gateway, min([concurrency, *slots]))
        renderer = Renderer(observer.say)
        made = [
            RunTask(batch, specs, gateway, renderer, queue, self._try_grader)
            for batch in batches
            for specs in _by_task(batch)
        ]
        self._tasks = {task.token: task for task in made}
        self._for_inspect = [task.for_inspect(*self._models_of(task.specs[0])) for task in made]
        settle()

    @property
    def to_repeat_alone(self) -> list[Batch]:
        """The runs whose timeout may be due to other runs, by batch. They have no result yet."""
        specs = ([run.spec for run in self._crowded_out if run.batch is batch] for batch in self._batches)
        return [replace(batch, specs=own) for batch, own in zip(self._batches, specs, strict=True) if own]

    def run(self) -> None:
        self._observer.started(sum(len(batch.specs) for batch in self._batches))
        source = TaskSource.from_tasks(
            self._for_inspect,
            sample_complete=self._sample_complete,
            task_complete=self._task_complete,
            next_tasks=self._close_connections,
        )
        limits = (spec.work.sandbox.max_sandboxes for batch in self._batches for spec in batch.specs if spec.work)
        try:
            logs = inspect_ai.eval(
                source,
                model=self._models[0],
                log_dir=str(self._log_folder),
                log_format="eval",
                display="none",
                log_level="trace" if self._debug else "critical",
                max_tasks=len(self._tasks),
                max_sandboxes=min(filter(None, limits), default=None),
                retry_on_error=1,
                # The live buffer only serves a viewer that is open during the run, and costs a tenth of our time.
                log_realtime=False,
                log_header_only=True,
                ctl_server=False,
            )
        except OSError as error:
            self._cannot_write(error)
            return
        except Exception as error:
            self._failed(brief(error))
            return
        finally:
            for task in self._tasks.values():
                self._move_log(task)
        # On Ctrl-C Inspect cleans up and returns, where a caller has to stop.
        if len(logs) < len(self._tasks) or any(done.status == "cancelled" for done in logs):
            raise KeyboardInterrupt
        if failure := next((done.error for done in logs if done.error), None):
            self._failed(plain_error(failure.message))

    @property
    def _log_folder(self) -> Path:
        """Inspect writes all the logs of an eval to one folder. Each is moved to its own batch when its task ends."""
        return self._batches[0].logs

    def _log_of(self, task: RunTask) -> Path | None:
        return next(self._log_folder.glob(f"*_{task.task_id}.eval"), None)

    def _move_log(self, task: RunTask) -> None:
        if task.batch.logs != self._log_folder and (file := self._log_of(task)):
            task.batch.logs.mkdir(parents=True, exist_ok=True)
            shutil.move(file, task.batch.logs / file.name)

    def _new_connection(self, name: str, effort: Effort | None, concurrency: int) -> Model:
        self._models.append(connect(name, concurrency, effort))
        return self._models[-1]

    def _models_of(self, spec: RunSpec) -> tuple[Model, Model]:
        return self._connect(spec.model, spec.effort), self._connect(spec.helper_model, None)

    def _try_grader(self, batch: Batch, spec: RunSpec) -> None:
        """Makes one tiny call to each grader beside the first agent calls, so that a rejection costs little."""
        needed = isinstance(spec.goal, Rubric) and (spec.goal.claims or (batch.manifest and batch.manifest.prefer))
        if needed and spec.helper_model not in self._grader_trials:
            grader = self._connect(spec.helper_model, None)
            meter = Meter(self._gateway, Prices(spec.pricing), on_call=batch.charged, models={"grader": grader})
            # An empty context keeps the call out of this run's limits and transcript.
            trial = asyncio.create_task(try_grader(meter), context=contextvars.Context())
            self._grader_trials[spec.helper_model] = trial

    async def _sample_complete(self, sample: EvalSample, _: Task) -> None:
        self._any_ended, task = True, self._tasks[sample.metadata["task"]]
        run = task.end_run(sample)
        if self._queue.was_crowded and run.timed_out_unfairly(sample):
            self._crowded_out.append(run)
            self._tell(run, "timed out")
            return

        def keep() -> str:
            file = self._log_of(task)
            return task.batch.finished(run.spec, run.result(sample, file.name if file else None))

        try:
            with run.logging():
                outcome = await to_thread.run_sync(keep)
        except OSError as error:
            self._cannot_write(error)
            return
        self._tell(run, outcome)

    def _tell(self, run: ActiveRun, outcome: str) -> None:
        with run.logging():
            log.info("run ended", outcome=outcome)
        where = f"{run.batch.skill}/{run.batch.folder.name}: " if len(self._batches) > 1 else ""
        self._observer.finished(where + run.spec.label, outcome, self._gateway.ledger.spent)

    async def _task_complete(self, done: EvalLog) -> None:
        for task in self._tasks.values():
            if task.task_id == done.eval.task_id:
                task.end_all_runs()
                self._move_log(task)

    async def _close_connections(self) -> None:
        await asyncio.gather(*self._grader_trials.values())
        await disconnect(self._models)

    def _cannot_write(self, error: OSError) -> None:
        self._gateway.stop.set(f"Results cannot be written: {error.strerror or error}.")

    def _failed(self, reason: str) -> None:
        if not self._any_ended:
            raise PrerequisiteError(f"Inspect could not start: {reason}")
        self._gateway.stop.set(f"Inspect failed: {reason}")


def _by_task(batch: Batch) -> list[list[RunSpec]]:
    tasks: dict[object, list[RunSpec]] = defaultdict(list)
    for spec in batch.specs:
        tasks[spec.task, spec.model, spec.effort, spec.helper_model].append(spec)
    return list(tasks.values())
