"""Makes one run's model calls, and keeps count of them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack

from inspect_ai.event import ModelEvent
from inspect_ai.log import transcript
from inspect_ai.model import ChatMessage, GenerateConfig, Model, ModelOutput, ModelUsage, get_model
from inspect_ai.tool import Tool, ToolChoice, ToolDef, ToolInfo
from inspect_ai.util import LimitExceededError, suspend_working_limit

from skill_eval_inspect.errors import StoppedError
from skill_eval_inspect.models.admission import Place
from skill_eval_inspect.models.calls import Role, brief
from skill_eval_inspect.models.gateway import Gateway
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.prices import Prices, Tokens
from skill_eval_inspect.records.usage import Usage

_FATAL = {401: "rejected the key", 403: "refused access", 404: "does not know the model"}
_EXPECTED_OUTPUT_TOKENS = 1000


class Meter:
    """Calls the models for one run, and records their tokens and cost.

    `on_call` hears of each paid call. Without `models`, the models are those of the running Inspect task.
    """

    def __init__(
        self,
        gateway: Gateway | Ledger,
        prices: Prices,
        *,
        place: Place | None = None,
        on_call: Callable[[Role, Usage], None] = lambda role, usage: None,
        models: Mapping[Role, Model] | None = None,
    ) -> None:
        self.gateway = gateway if isinstance(gateway, Gateway) else Gateway(gateway, gateway.signal)
        self.usage: dict[str, Usage] = {}
        self.charged = 0.0
        self.refused = False
        """Whether the agent's model refused a request."""
        self._ledger = self.gateway.ledger
        self._prices = prices
        self._place = place
        self._on_call = on_call
        self._models = models or {}

    async def __call__(
        self,
        role: Role,
        messages: list[ChatMessage],
        tools: Sequence[Tool | ToolDef | ToolInfo] = (),
        tool_choice: ToolChoice | None = None,
        config: GenerateConfig | None = None,
    ) -> ModelOutput:
        model = self._models.get(role) or (get_model() if role == "agent" else get_model(role=role))
        name = str(model)

        def estimate() -> float:
            guess = Tokens(sum(len(message.text) for message in messages) // 3, _EXPECTED_OUTPUT_TOKENS)
            return self._prices.charge(name, guess) or 0.0

        async with AsyncExitStack() as held:
            with suspend_working_limit():
                if self._place:
                    await self._place.turn()
                try:
                    await held.enter_async_context(self._ledger.reserve(estimate() if self._ledger.cap else 0))
                except StoppedError as error:
                    self.gateway.stop.set(str(error))
            self.gateway.stop.check()
            earlier_events = len(transcript().events)
            try:
                output = await model.generate(messages, tools, tool_choice, config or GenerateConfig())
            except LimitExceededError:
                # Inspect raises on the call that passes the token limit, after that call was paid for.
                if paid := _output_since(earlier_events):
                    self._count(role, name, paid, estimate)
                raise
            except Exception as error:
                if why := _FATAL.get(_status(error)):
                    self.gateway.stop.set(f"The provider of {name} {why}: {brief(error)}")
                    raise StoppedError(self.gateway.stop.reason) from error
                raise
            self._count(role, name, output, estimate)
        self.refused |= role == "agent" and output.stop_reason == "content_filter"
        return output

    def _count(self, role: Role, model: str, output: ModelOutput, estimate: Callable[[], float]) -> None:
        if output.usage is None or not output.usage.total_tokens:
            used, charge = Usage.unknown(calls=1), estimate()
        else:
            tokens = _tokens(output.usage)
            used = self._usage(model, tokens, output.usage.total_tokens, first=role not in self.usage)
            charge = (self._prices.charge(model, tokens) if self._prices.configured else used.cost_usd) or 0.0
        self.usage[role] = self.usage.get(role, Usage()) + used
        self.charged += charge
        self._ledger.charge(charge)
        if self._place:
            self._place.spent += charge
        self._on_call(role, used)

    def _usage(self, model: str, tokens: Tokens, total: int, *, first: bool) -> Usage:
        cost = cold = warm = self._prices.cost(model, tokens)
        if first:
            cached = tokens.cache_read + tokens.cache_write
            # Only Anthropic's models charge for writing to the cache.
            missed = (
                Tokens(tokens.input, tokens.output, 0, cached)
                if "claude" in model
                else Tokens(tokens.prompt, tokens.output)
            )
            cold = self._prices.cost(model, missed)
            warm = self._prices.cost(model, Tokens(0, tokens.output, tokens.prompt))
        return Usage(
            calls=1,
            tokens=total,
            input_tokens=tokens.prompt,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cache_read,
            cache_write_tokens=tokens.cache_write,
            cost_usd=cost,
            cold_cost_usd=cold,
            warm_cost_usd=warm,
        )


def _tokens(usage: ModelUsage) -> Tokens:
    cached = usage.input_tokens_cache_read or 0, usage.input_tokens_cache_write or 0
    return Tokens(usage.input_tokens, usage.output_tokens, *cached)


def _output_since(start: int) -> ModelOutput | None:
    calls = (event for event in transcript().events[start:] if isinstance(event, ModelEvent))
    return next((call.output for call in calls if call.output.usage), None)


def _status(error: BaseException | None) -> int:
    """The HTTP status behind an error of Anthropic's, OpenAI's or AWS's SDK."""
    if error is None:
        return 0
    response = getattr(error, "response", None)
    aws = response.get("ResponseMetadata", {}).get("HTTPStatusCode") if isinstance(response, dict) else None
    return getattr(error, "status_code", None) or aws or _status(error.__cause__)
