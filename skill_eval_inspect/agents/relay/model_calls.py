"""Answers an agent CLI's model calls through the run's `generate`, so that they are counted, capped and logged."""

import json
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from inspect_ai.agent import AgentBridge, AgentState
from inspect_ai.model import ChatMessage, GenerateConfig, Model, ModelOutput, get_model
from inspect_ai.tool import ToolChoice, ToolInfo
from inspect_ai.util import suspend_turn_limit

from skill_eval_inspect.agents.adapters.base import CliAdapter, Speaker
from skill_eval_inspect.agents.assignment import AgentContext
from skill_eval_inspect.agents.commands import after_reply, after_results
from skill_eval_inspect.agents.relay.http import HttpRequest, HttpResponse, Json
from skill_eval_inspect.agents.relay.protocols import protocol_for
from skill_eval_inspect.agents.relay.protocols.base import NativeProtocol, WireProtocol
from skill_eval_inspect.agents.relay.recorder import Recorder, marked
from skill_eval_inspect.log import log

_MALFORMED = (ValueError, KeyError, TypeError, AttributeError, RecursionError)
_BYTES_PER_TOKEN = 4


@dataclass
class _GenerateError(Exception):
    """Carries a failure of ours through Inspect's bridge, so that it is not taken for a fault of the request."""

    error: Exception


class ModelCalls:
    """Serves one start of the CLI. Any failure that it raises ends the run: the CLI would take it for an answer."""

    def __init__(self, context: AgentContext, adapter: CliAdapter, recorder: Recorder) -> None:
        self.last_output: ModelOutput | None = None
        """The main agent's latest reply."""
        self.rejections: dict[str, tuple[str | None, Exception]] = {}
        """For each thread whose latest request the provider rejected: the subagent's name, and the error."""
        self._context = context
        self._adapter = adapter
        self.recorder = recorder

    async def answer(self, request: HttpRequest) -> HttpResponse:
        if request.path.endswith(("/count_tokens", ":countTokens")):
            tokens = len(request.body) // _BYTES_PER_TOKEN
            return HttpResponse.of_json({"input_tokens": tokens, "totalTokens": tokens})
        if request.method != "POST" or not (protocol := protocol_for(request.path)):
            return HttpResponse.of_error(404, f"skill-eval does not relay {request.method} {request.path}.")
        try:
            body = dict(json.loads(request.body))
            speaker = self._adapter.speaker(request.headers, body)
            if isinstance(protocol, NativeProtocol) and (forbidden := protocol.forbidden(body)):
                return HttpResponse.of_error(400, f"This is turned off in the sandbox: {', '.join(forbidden)}.")
            if isinstance(protocol, NativeProtocol) and protocol.is_spoken_by(get_model()):
                return await self._pass_through(protocol, request, body, speaker)
            return await self._translate(protocol, request, body, speaker)
        except _GenerateError as failure:
            if (rejected := _rejected(failure.error)) is None:
                raise failure.error from failure.error.__cause__
            # The CLI recovers from some of these, as by compacting a conversation that has grown too long.
            log.info("the provider rejected a relayed request", status=rejected.status, error=str(failure.error)[-300:])
            if speaker:
                self.rejections[speaker.thread] = self.recorder.subagent(speaker), failure.error
            return rejected
        except _MALFORMED as error:
            log.warning("a relayed request could not be read", path=request.path, exc_info=True)
            return HttpResponse.of_error(400, f"skill-eval cannot read this request: {error!r}")

    async def _pass_through(
        self, protocol: NativeProtocol, request: HttpRequest, body: Json, speaker: Speaker | None
    ) -> HttpResponse:
        replies = []

        async def send(model: Model) -> ModelOutput:
            output, reply = await protocol.send(model, request, body)
            replies.append(reply)
            return output

        # The log gets the tools' names alone. Their schemas would be copied and stored again for every call.
        tools = [ToolInfo(name=tool["name"], description="") for tool in protocol.tools(body) if "name" in tool]
        config = GenerateConfig(max_tokens=body.get("max_tokens") or body.get("max_output_tokens"))
        await self._generate(speaker, protocol.messages(body), tools if speaker else [], config=config, send=send)
        return replies[-1]

    async def _translate(
        self, protocol: WireProtocol, request: HttpRequest, body: Json, speaker: Speaker | None
    ) -> HttpResponse:
        async def generate(
            model: Model,
            messages: list[ChatMessage],
            tools: list[ToolInfo],
            tool_choice: ToolChoice | None,
            config: GenerateConfig,
        ) -> ModelOutput:
            return await self._generate(speaker, messages, tools, tool_choice=tool_choice, config=config)

        bridge = AgentBridge(AgentState(messages=[]), generate, allow_remote_mcp=False)
        return await protocol.translate(request, body | {"model": "inspect"}, bridge)

    async def _generate(
        self, speaker: Speaker | None, messages: list[ChatMessage], tools: list[ToolInfo], **options: Any
    ) -> ModelOutput:
        """A call that the CLI makes for itself, such as to compact the conversation, is paid for but not recorded.

        Only the main agent's calls are turns, as under Claude Code's own `--max-turns`.
        """
        try:
            if speaker is None:
                with suspend_turn_limit():
                    return await self._context.generate("agent", messages, tools, **options)
            await after_results(self._context, self._adapter, self.recorder.add_request(speaker, messages))
            subagent = self.recorder.subagent(speaker)
            with suspend_turn_limit() if subagent else nullcontext():
                output = await self._context.generate(
                    "agent", [marked(m, subagent) for m in messages], tools, **options
                )
            self.recorder.add_reply(speaker, output.message)
            self.rejections.pop(speaker.thread, None)
            if subagent is None:
                self.last_output = output
            await after_reply(self._context, self._adapter, output.message)
        except Exception as error:
            raise _GenerateError(error) from error
        return output


def _rejected(error: Exception) -> HttpResponse | None:
    """The provider's own response, if it found fault with this one request."""
    response = getattr(error, "response", None)
    if response is None or getattr(response, "status_code", None) not in (400, 413):
        return None
    return HttpResponse(response.status_code, response.content)
