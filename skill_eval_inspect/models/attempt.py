"""One request to a provider, made through Inspect and watched for silence and for a reply that is cut off."""

import copy
import json
import math
from dataclasses import dataclass
from typing import Any

import anyio
from inspect_ai._util.working import sample_clock, sample_timing
from inspect_ai.model import ContentText, Model, ModelCall, ModelOutput
from inspect_ai.util import sample_limits

from skill_eval_inspect.log import without_secrets
from skill_eval_inspect.models.calls import Send
from skill_eval_inspect.models.failures import NoReplyError, SilenceError
from skill_eval_inspect.models.prices import Tokens
from skill_eval_inspect.models.requests import Request

SHORTEST_SILENCE = 15.0
_LONGEST_SILENCE_IN_A_STREAM = 300.0
_LONGEST_SILENCE = 900.0

HOUR_CACHE_WRITES = "hour_cache_write_tokens"
"""The key in `ModelOutput.metadata` for a count that Inspect's usage has no field for."""


def silence_limit(*, streamed: bool = True) -> float:
    """Seconds without a byte after which a call is given up. A call silent for a run's whole time limit is lost."""
    longest = _LONGEST_SILENCE_IN_A_STREAM if streamed else _LONGEST_SILENCE
    run_limit = sample_limits().working.limit if sample_timing() else None
    return min(max(run_limit or longest, SHORTEST_SILENCE), longest)


def note_hour_cache_writes(output: ModelOutput, usage: dict[str, Any]) -> None:
    """Keeps, from the usage in a reply of Anthropic's, the tokens that were cached for an hour."""
    if for_an_hour := (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens"):
        output.metadata = (output.metadata or {}) | {HOUR_CACHE_WRITES: for_an_hour}


@dataclass
class Attempt:
    model: Model
    send: Send | None = None
    output: ModelOutput | None = None
    """What the provider sent, and so billed, even if `make` raised."""
    complete: bool = False
    _period: tuple[float, float] = (0, 0)

    async def make(self, request: Request) -> ModelOutput:
        streamed = self.send is None and str(self.model).startswith("anthropic/")
        # A `send` watches its own stream, and a local model is slow but never silent.
        watched = self.send is None and not str(self.model).startswith("hf/")
        patience = silence_limit(streamed=streamed) if watched else math.inf
        silence = anyio.CancelScope()

        async def heard(_: object = None) -> None:
            silence.deadline = anyio.current_time() + patience

        async def generate(**arguments: Any) -> ModelOutput | tuple[ModelOutput | Exception, ModelCall]:
            started = sample_clock()
            await heard()
            with silence:
                try:
                    result = await (self.send(self.model) if self.send else self.model.api.generate(**arguments))
                except Exception as error:
                    _hide_keys(error, None)
                    raise
                self._period = started, sample_clock()
                self._receive(*(result if isinstance(result, tuple) else (result, None)), streamed=streamed)
                return result
            raise SilenceError(f"{self.model} sent nothing for {patience:g} s.")

        # Only at this level does Inspect not yet count a reply that was cut off as one of the agent's turns.
        model = copy.copy(self.model)
        model.api = copy.copy(model.api)
        model.api.generate = generate  # type: ignore[method-assign, assignment]
        return await model.generate(
            request.messages, request.tools, request.tool_choice, request.config, on_stream=heard if streamed else None
        )

    def count_as_working_time(self) -> None:
        """Attempts are made with the run's clock stopped. This adds the time of one that succeeded."""
        if timing := sample_timing():
            timing.add_work(*self._period)

    @property
    def tokens(self) -> Tokens | None:
        """None if the provider reported none."""
        if not (self.output and (usage := self.output.usage) and usage.total_tokens):
            return None
        cached = usage.input_tokens_cache_read or 0, usage.input_tokens_cache_write or 0
        for_an_hour = (self.output.metadata or {}).get(HOUR_CACHE_WRITES, 0)
        return Tokens(usage.input_tokens, usage.output_tokens, *cached, min(for_an_hour, cached[1]))

    def _receive(self, output: ModelOutput | Exception, call: ModelCall | None, *, streamed: bool) -> None:
        if isinstance(output, Exception):
            _hide_keys(output, call)
            return
        self.output = output
        for choice in output.choices:
            # OpenAI marks a refusal on the text, where the other providers give it as the reason for stopping.
            if any(isinstance(block, ContentText) and block.refusal for block in choice.message.content):
                choice.stop_reason = "content_filter"
        response: Any = call.response if call else None
        if streamed and response and "usage" in response:
            note_hour_cache_writes(output, response["usage"])
            if not response.get("stop_reason"):
                raise NoReplyError(f"The reply of {self.model} ended early.")
        if any(choice.get("finish_reason") == "error" for choice in (response or {}).get("choices") or ()):
            # Routers that speak Chat Completions report a failure in the middle of a reply this way, with status 200.
            raise NoReplyError(f"The reply of {self.model} ended in an error.")
        self.complete = True


def _hide_keys(error: Exception, call: ModelCall | None) -> None:
    """A provider may quote the key in its error, which Inspect is about to write into the log."""
    error.args = tuple(without_secrets(part) if isinstance(part, str) else part for part in error.args)
    if isinstance(message := vars(error).get("message"), str):
        vars(error)["message"] = without_secrets(message)
    if body := vars(error).get("body"):
        vars(error)["body"] = json.loads(without_secrets(json.dumps(body, default=str)))
    if call and call.response:
        call.response = json.loads(without_secrets(json.dumps(call.response, default=str)))
