"""Makes one run's model calls, and keeps count of them."""

from collections.abc import AsyncIterator, Callable, Hashable, Mapping, Sequence
from contextlib import asynccontextmanager

from inspect_ai._util.working import sample_timing
from inspect_ai.model import ChatMessage, GenerateConfig, Model, ModelOutput, get_model
from inspect_ai.tool import Tool, ToolChoice, ToolDef, ToolInfo
from inspect_ai.util import LimitExceededError, sample_limits, suspend_working_limit

from skill_eval_inspect.errors import StoppedError
from skill_eval_inspect.log import log
from skill_eval_inspect.models.admission import Place
from skill_eval_inspect.models.attempt import Attempt
from skill_eval_inspect.models.calls import Role, Send
from skill_eval_inspect.models.failures import classify
from skill_eval_inspect.models.gateway import Gateway
from skill_eval_inspect.models.prices import Prices, Tokens
from skill_eval_inspect.models.requests import Request
from skill_eval_inspect.models.retries import Retries
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.text.shortening import shorten

_GUESSED_OUTPUT_TOKENS = 1000
_SHORTEST_CACHED_PREFIX = 1024
_SAVING_WORTH_A_WAIT = 0.002
"""In dollars, for each run."""


class Meter:
    """Calls the models for one run, within the budget and with retries, and records their tokens and cost.

    `on_call` hears of each paid call. Without `models`, the models are those of the running Inspect task.
    """

    def __init__(
        self,
        gateway: Gateway,
        prices: Prices,
        *,
        place: Place | None = None,
        on_call: Callable[[Role, Usage], None] = lambda role, usage: None,
        models: Mapping[Role, Model] | None = None,
    ) -> None:
        self.gateway = gateway
        self.usage: dict[str, Usage] = {}
        """By role. Replies that were cut off, and paid for, are under "retried"."""
        self.refused = False
        """Whether the agent's model refused a request."""
        self._prices = prices
        self._place = place
        self._on_call = on_call
        self._models = models or {}

    def model_for(self, role: Role) -> Model:
        return self._models.get(role) or (get_model() if role == "agent" else get_model(role=role))

    async def __call__(
        self,
        role: Role,
        messages: list[ChatMessage],
        tools: Sequence[Tool | ToolDef | ToolInfo] = (),
        tool_choice: ToolChoice | None = None,
        config: GenerateConfig | None = None,
        send: Send | None = None,
    ) -> ModelOutput:
        model, request = self.model_for(role), Request(messages, tools, tool_choice, config or GenerateConfig())
        # Waits and failed attempts are not the agent's time, and only afterwards is it known which attempt succeeds.
        with suspend_working_limit():
            if not send:
                request = await request.acceptable_to(model)
            if role in ("grader", "proposer"):
                # Nothing reads these prompts again, and writing to the cache costs extra.
                request = request.configured(cache_prompt=False)
            async with self.gateway.warming(self._prefix_to_warm(role, model, request)):
                output = await self._with_retries(role, model, request, send)
        if role == "agent":
            self.refused |= output.stop_reason == "content_filter"
            _check_time_limit()
        return output

    async def _with_retries(self, role: Role, model: Model, request: Request, send: Send | None) -> ModelOutput:
        name, retries = str(model), Retries()
        has_schema = request.config.response_schema is not None and not send
        if has_schema and name in self.gateway.without_schemas:
            request = request.configured(response_schema=None)
        while True:
            try:
                output = await self._attempt(role, Attempt(model, send), request)
            except (LimitExceededError, StoppedError):
                raise
            except Exception as error:
                failure = classify(error, model)
                log.warning("model_call_failed", model=name, role=role, kind=failure.kind, error=failure.message)
                if failure.kind == "fatal":
                    self.gateway.stop.set(failure.message)
                    raise StoppedError(failure.message) from error
                if failure.kind == "rejected" and has_schema and request.config.response_schema:
                    # Providers word this rejection in many ways. The reply is validated with or without a schema.
                    request = request.configured(response_schema=None)
                elif (seconds := retries.wait_after(failure)) is None:
                    raise
                else:
                    waiting = f"Waiting for {name} ({failure.kind}), and trying again in {max(seconds, 1):.0f} s"
                    self.gateway.notice((name, failure.kind), f"{waiting}: {shorten(failure.message, 160)}")
                    await self.gateway.sleep(seconds)
            else:
                if has_schema and not request.config.response_schema:
                    self.gateway.without_schemas.add(name)
                return output

    async def _attempt(self, role: Role, attempt: Attempt, request: Request) -> ModelOutput:
        async with self._within_budget(attempt.model, request):
            try:
                return await attempt.make(request)
            finally:
                # Inspect raises after the call that passes a limit, which is paid for all the same.
                if attempt.output:
                    self._count(role, attempt, request)

    @asynccontextmanager
    async def _within_budget(self, model: Model, request: Request) -> AsyncIterator[None]:
        ledger, stop = self.gateway.ledger, self.gateway.stop
        if self._place:
            await self._place.turn()
        stop.check()
        most = None if ledger.cap is None else self._prices.charge(str(model), request.most_tokens(model))
        try:
            async with ledger.reserve(most or 0.0):
                stop.check()
                yield
        except StoppedError as error:
            stop.set(str(error))
            raise

    def _count(self, role: Role, attempt: Attempt, request: Request) -> None:
        name, tokens = str(attempt.model), attempt.tokens
        if tokens:
            used = self._prices.usage(name, tokens, first=attempt.complete and role not in self.usage)
            charge = self._prices.charge(name, tokens) if self._prices.configured else used.cost_usd
        elif attempt.output and attempt.output.error:
            return  # Inspect gives some rejections, such as a prompt that is too long, as replies. They are not billed.
        else:
            used = Usage.unknown(calls=1)
            charge = self._prices.charge(name, Tokens(request.text_bytes // 3, _GUESSED_OUTPUT_TOKENS))
        account = role if attempt.complete else "retried"
        self.usage[account] = self.usage.get(account, Usage()) + used
        self.gateway.ledger.charge(charge or 0)
        if self._place:
            self._place.spent += charge or 0
        if account == "agent":
            attempt.count_as_working_time()
        log.debug("model_call", model=name, role=role, tokens=used.tokens, cost_usd=used.cost_usd)
        self._on_call(role, used)

    def _prefix_to_warm(self, role: Role, model: Model, request: Request) -> Hashable | None:
        """What a run's first call has in common with those of its arm, if caching it would save enough."""
        if role != "agent" or role in self.usage:
            return None
        name, system = str(model), request.system_prompt
        if (tokens := len(system) // 4) < _SHORTEST_CACHED_PREFIX:
            return None
        written = self._prices.cost(name, Tokens(0, 0, cache_write=tokens)) or 0
        read = self._prices.cost(name, Tokens(0, 0, cache_read=tokens)) or 0
        return (name, system, len(request.tools)) if written - read >= _SAVING_WORTH_A_WAIT else None


def _check_time_limit() -> None:
    """The clock stands still during a call, so a call that used up the run's time is found out here."""
    if sample_timing() and (time := sample_limits().working).limit is not None and time.usage > time.limit:
        raise LimitExceededError("working", value=time.usage, limit=time.limit)
