"""Run specs as an Inspect task. For a case, the samples are its arms and the epochs are its repeats."""

import uuid
from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalSample, EvalSpec
from inspect_ai.model import Model
from inspect_ai.scorer import SampleScore, grouped, mean
from inspect_ai.solver import TaskState
from inspect_ai.util import EarlyStop
from pydantic import JsonValue

from skill_eval_inspect.engine.active_run import ActiveRun
from skill_eval_inspect.engine.jobs import Batch
from skill_eval_inspect.engine.logs import header_of
from skill_eval_inspect.engine.queueing import RunQueue
from skill_eval_inspect.engine.scorer import scorer_for
from skill_eval_inspect.engine.solver import skill_agent
from skill_eval_inspect.errors import StoppedError
from skill_eval_inspect.grading.rubric import Rubric
from skill_eval_inspect.models.gateway import Gateway
from skill_eval_inspect.plan.specs import Probing, RunSpec
from skill_eval_inspect.rendering.renderer import Renderer
from skill_eval_inspect.sandboxes.opening import sandbox_spec


class RunTask:
    """Builds one Inspect task.

    It implements Inspect's `EarlyStopping` hook, in which a run can wait, or be skipped, before its clock starts.
    """

    def __init__(
        self,
        batch: Batch,
        specs: Sequence[RunSpec],
        gateway: Gateway,
        renderer: Renderer,
        queue: RunQueue | None = None,
        on_run: Callable[[Batch, RunSpec], None] = lambda batch, spec: None,
    ) -> None:
        """Without a `queue`, as under plain `inspect eval`, Inspect alone decides the epochs and when each starts."""
        self.batch = batch
        self.specs = specs
        self.token = uuid.uuid4().hex
        """Marks this task's samples: names repeat across skills, and Inspect calls back with a copy of the task."""
        self.task_id: str | None = None
        self.on_start: Callable[[], object] = lambda: None
        self._gateway = gateway
        self._renderer = renderer
        self._queue = queue
        self._on_run = on_run
        self._samples = {spec.sample: spec for spec in specs}
        self._wanted = {(spec.sample, spec.id.epoch): spec for spec in specs}
        self._group_sizes = Counter(map(self._group, specs))
        self._active: dict[tuple[str, int], ActiveRun] = {}

    def for_inspect(self, model: Model | None = None, helper: Model | None = None) -> Task:
        first, epochs = self.specs[0], max(spec.id.epoch for spec in self.specs)
        limits, is_eval = first.work and first.work.limits, isinstance(first.goal, Rubric)
        return Task(
            [_sample(spec, self.token) for spec in self._samples.values()],
            name=first.task,
            version=first.key or 0,
            model=model,
            model_roles=dict.fromkeys(("grader", "user", "proposer"), helper) if helper else None,
            solver=skill_agent(self._run_of),
            scorer=scorer_for(first.goal, self._run_of),
            metrics=[grouped(mean(), "arm", all=False)] if is_eval else None,
            cleanup=self._clean_up,
            epochs=epochs,
            max_samples=len(self._samples) * epochs,
            fail_on_error=False,
            turn_limit=limits.turns if limits else None,
            token_limit=limits.tokens if limits else None,
            working_limit=limits.seconds if limits else None,
            early_stopping=self,
            metadata=header_of(self.batch, first) if is_eval else None,
        )

    def end_run(self, sample: EvalSample) -> ActiveRun:
        """Frees the place of a run that Inspect has logged."""
        run = self._active.pop((str(sample.id), sample.epoch))
        self._leave(run, finished=not sample.error)
        return run

    def end_all_runs(self) -> None:
        """Frees the places of any runs that a failure of the whole task cut off."""
        while self._active:
            self._leave(self._active.popitem()[1], finished=False)

    async def start_task(self, task: EvalSpec, samples: list[Sample], epochs: int) -> str:
        self.task_id = task.task_id
        self.on_start()
        return "skill-eval"

    async def schedule_sample(self, id: str | int, epoch: int) -> EarlyStop | None:
        """Waits until the run may start. Inspect asks again before a retry, which keeps the place that it has."""
        key = str(id), epoch
        if key in self._active:
            return None
        if self._queue is None:
            self._active[key] = ActiveRun(
                self._samples[str(id)].at_epoch(epoch), self.batch, self._gateway, self._renderer
            )
            return None
        if (spec := self._wanted.get(key)) is None:
            return EarlyStop(id=id, epoch=epoch, reason="not wanted, or already recorded")
        try:
            group = self._group(spec)
            place = await self._queue.enter(group, self._group_sizes[group], spec.expected_cost)
        except StoppedError as error:
            return EarlyStop(id=id, epoch=epoch, reason=str(error))
        self._active[key] = ActiveRun(spec, self.batch, self._gateway, self._renderer, place)
        self._on_run(self.batch, spec)
        return None

    async def complete_sample(self, id: str | int, epoch: int, scores: dict[str, SampleScore]) -> None:
        pass

    async def complete_task(self) -> dict[str, JsonValue]:
        return {}

    def _group(self, spec: RunSpec) -> Hashable:
        """The arms of one case and epoch are worth paying for only together. Any other run stands alone."""
        return self, spec.id.epoch, None if isinstance(spec.goal, Rubric) else spec.sample

    def _leave(self, run: ActiveRun, *, finished: bool) -> None:
        if self._queue and run.place:
            self._queue.leave(run.place, finished=finished)

    def _run_of(self, state: TaskState) -> ActiveRun:
        return self._active[str(state.sample_id), state.epoch]

    async def _clean_up(self, state: TaskState) -> None:
        state.metadata["usage"] = await self._run_of(state).end_attempt()


def _sample(spec: RunSpec, token: str) -> Sample:
    metadata: dict[str, object] = {"arm": spec.id.arm, "task": token}
    if (work := spec.work) is None:
        return Sample(spec.label, id=spec.sample, metadata=metadata)
    # A compose file can name the arm's image as ${SAMPLE_METADATA_IMAGE}.
    metadata["image"] = work.sandbox.image
    if isinstance(spec.goal, Probing):
        metadata["should_trigger"] = spec.goal.should_trigger
    return Sample(work.input.prompt, id=spec.sample, metadata=metadata, sandbox=sandbox_spec(work.sandbox))
