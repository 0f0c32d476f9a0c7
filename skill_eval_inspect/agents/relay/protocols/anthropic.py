"""Anthropic's Messages API."""

import json
from collections.abc import Iterator

import anthropic
from inspect_ai.agent import AgentBridge
from inspect_ai.agent._bridge.anthropic_api import inspect_anthropic_api_request
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    Model,
    ModelOutput,
    model_output_from_anthropic,
)
from inspect_ai.tool import ToolCall, ToolCallError

from skill_eval_inspect.agents.relay.http import HttpRequest, HttpResponse, Json
from skill_eval_inspect.agents.relay.protocols.base import (
    NativeProtocol,
    StreamError,
    ended_early,
    events_in,
    objects_in,
    read_json,
    text_parts,
)
from skill_eval_inspect.log import log
from skill_eval_inspect.models.attempt import note_hour_cache_writes

_STATUS = {"invalid_request_error": 400, "rate_limit_error": 429, "overloaded_error": 529}


class AnthropicMessages(NativeProtocol):
    sdk = anthropic
    path = "/v1/messages"
    forbidden_fields = ("mcp_servers", "container", "speed")

    def is_spoken_by(self, model: Model) -> bool:
        return type(getattr(model.api, "client", None)) is anthropic.AsyncAnthropic

    def tools(self, body: Json) -> list[Json]:
        return list(body.get("tools") or ())

    def provider_side_work(self, body: Json) -> Iterator[str]:
        parts = list(objects_in([body["messages"], body.get("system")], skip="input"))
        # A tool can also be declared in the middle of a conversation.
        declared = [part["definition"] for part in parts if isinstance(part.get("definition"), dict)]
        for tool in (*self.tools(body), *declared):
            if (kind := tool.get("type") or "custom") != "custom" and not kind.startswith("tool_search_tool"):
                yield kind
        for part in parts:
            if isinstance(source := part.get("source"), dict) and source.get("type") in ("url", "file"):
                yield f"a {source['type']} as a source"

    def messages(self, body: Json) -> list[ChatMessage]:
        system = [{"role": "system", "content": body["system"]}] if body.get("system") else []
        return [message for item in (*system, *body["messages"]) for message in _read_message(item)]

    async def read_reply(self, reply: HttpResponse) -> tuple[ModelOutput, HttpResponse]:
        document = _assemble(reply.body) if "event-stream" in reply.content_type else read_json(reply.body)
        # The CLI may use kinds of block that are newer than Inspect, so the record gets only those that it needs.
        known = [block for block in document["content"] if block["type"] in ("text", "tool_use", "thinking")]
        output = await model_output_from_anthropic(anthropic.types.Message.construct(**document | {"content": known}))
        note_hour_cache_writes(output, document["usage"])
        return output, reply

    async def translate(self, request: HttpRequest, body: Json, bridge: AgentBridge) -> HttpResponse:
        reply = await inspect_anthropic_api_request(body, None, None, None, bridge, beta=True)
        document = reply.model_dump(mode="json", exclude_none=True, warnings=False)
        return HttpResponse.of_events(list(_events(document))) if body.get("stream") else HttpResponse.of_json(document)


def _read_message(item: Json) -> Iterator[ChatMessage]:
    content = item["content"]
    blocks: list[Json] = [{"type": "text", "text": content}] if isinstance(content, str) else content
    text = text_parts([block for block in blocks if block["type"] in ("text", "image", "document")])
    for block in blocks:
        if block["type"] == "tool_result":
            result = ChatMessageTool(tool_call_id=block["tool_use_id"], content=text_parts(block.get("content")))
            if block.get("is_error"):
                result.error = ToolCallError("unknown", result.text)
            yield result
    if item["role"] == "assistant":
        calls = [ToolCall(one["id"], one["name"], one["input"]) for one in blocks if one["type"] == "tool_use"]
        yield ChatMessageAssistant(content=text, tool_calls=calls or None)
    elif text:
        yield ChatMessageUser(content=text) if item["role"] == "user" else ChatMessageSystem(content=text)


def _assemble(stream: bytes) -> Json:
    """The message that a stream of events describes."""
    message: Json = {}
    blocks: dict[int, Json] = {}
    for event in events_in(stream):
        if event["type"] == "message_start":
            message = event["message"]
        elif event["type"] == "content_block_start":
            blocks[event["index"]] = event["content_block"]
        elif event["type"] == "content_block_delta":
            block = blocks[event["index"]]
            for key, piece in event["delta"].items():
                if key != "type" and isinstance(piece, str):
                    block[key] = (block.get(key) or "") + piece
        elif event["type"] == "message_delta":
            counts = {name: count for name, count in (event.get("usage") or {}).items() if count is not None}
            message |= event["delta"] | {"usage": message.get("usage", {}) | counts}
        elif event["type"] == "message_stop":
            return message | {"content": [_with_input(block) for block in blocks.values()]}
        elif event["type"] == "error":
            raise StreamError(_STATUS.get(event["error"].get("type"), 500), event["error"])
    raise ended_early()


def _with_input(block: Json) -> Json:
    if text := block.pop("partial_json", None):
        try:
            block["input"] = json.loads(text)
        except ValueError:
            log.debug("a tool call's input was cut short", tool=block.get("name"))
    return block


def _events(message: Json) -> Iterator[Json]:
    """The stream of events that describes a message."""
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        texts = [key for key in ("text", "thinking", "signature") if key in block]
        empty: Json = dict.fromkeys(texts, "")
        deltas = [{"type": f"{key}_delta", key: block[key]} for key in texts]
        if "input" in block:
            empty["input"] = {}
            deltas.append({"type": "input_json_delta", "partial_json": json.dumps(block["input"])})
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": message.get("stop_reason")}, "usage": message["usage"]}
    yield {"type": "message_stop"}


PROTOCOL = AnthropicMessages()
