"""What the solver and the scorer share while one run is under way."""

from contextlib import AbstractContextManager, AsyncExitStack
from typing import Any

from inspect_ai.log import EvalSample

from skill_eval_inspect.agents.assignment import AgentContext
from skill_eval_inspect.engine.jobs import Batch, RunResult
from skill_eval_inspect.engine.logs import USAGE, read_sample
from skill_eval_inspect.engine.staging import Staging
from skill_eval_inspect.log import logging_to
from skill_eval_inspect.models.admission import Place
from skill_eval_inspect.models.gateway import Gateway
from skill_eval_inspect.models.meter import Meter
from skill_eval_inspect.models.prices import Prices
from skill_eval_inspect.plan.specs import RunSpec
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.rendering.renderer import Renderer

_TOO_BUSY = (
    "The machine was too busy: the agent's own timer ended a command that was waiting for a core. "
    "Repeat the command with --resume when the machine is idle, or raise limits.command_seconds."
)


class ActiveRun:
    """Lasts through Inspect's retry of the run. Each attempt gets a new meter and a new workspace."""

    def __init__(
        self, spec: RunSpec, batch: Batch, gateway: Gateway, renderer: Renderer, place: Place | None = None
    ) -> None:
        self.spec = spec
        self.batch = batch
        self.place = place
        self.gateway = gateway
        self.renderer = renderer
        self.meter = self._new_meter()
        self.held = AsyncExitStack()
        """Closed when the attempt ends."""
        self.staging: Staging | None = None
        self.context: AgentContext | None = None
        self.found: RunResult | None = None
        """The result of anything but an eval, whose result is read from its Inspect sample."""
        self._retried: Usage | None = None

    @property
    def blank_record(self) -> RunRecord:
        return RunRecord(case_id=self.spec.case_id, arm=self.spec.id.arm, epoch=self.spec.id.epoch)

    def logging(self) -> AbstractContextManager[None]:
        case, arm, epoch = self.spec.id
        return logging_to(self.batch.folder, skill=self.batch.skill, case=case, arm=arm, epoch=epoch)

    async def end_attempt(self) -> Any:
        """Returns the usage by role, as JSON. That of earlier attempts is under `retried`."""
        await self.held.aclose()
        usage = dict(self.meter.usage)
        if self._retried:
            usage["retried"] = usage.get("retried", Usage()) + self._retried
        if usage:
            self._retried = sum(usage.values(), Usage())
        self.meter = self._new_meter()
        return USAGE.dump_python(usage)

    def timed_out_unfairly(self, sample: EvalSample) -> bool:
        """Whether the run, or one of its commands, hit a time limit that counted waiting for a core."""
        timed_out = sample.limit is not None and sample.limit.type in ("working", "time")
        return self.staging is not None and self.staging.workspace.timed_out_unfairly(timed_out)

    def result(self, sample: EvalSample, log: str | None) -> RunResult:
        if self.staging and self.staging.workspace.starved:
            return RunResult(self.blank_record.model_copy(update={"error": _TOO_BUSY, "log": log}))
        if self.found and not sample.error:
            return self.found
        return read_sample(sample, self.spec.case_id, self.batch.store, log)

    def _new_meter(self) -> Meter:
        return Meter(self.gateway, Prices(self.spec.pricing), place=self.place, on_call=self.batch.charged)
