"""OpenAI's Responses API."""

import json
from collections.abc import Iterable, Iterator

import openai
from inspect_ai.agent import AgentBridge
from inspect_ai.agent._bridge.responses import inspect_responses_api_request
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    Model,
    ModelOutput,
    model_output_from_openai_responses,
)
from inspect_ai.tool import ToolCall
from openai.types.responses import Response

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

_CLIENT_TOOLS = ("function", "custom", "namespace", "tool_search", "local_shell", "apply_patch")
_CALLS = ("function_call", "custom_tool_call")
_STATUS = {"rate_limit_exceeded": 429, "insufficient_quota": 429, "server_error": 500, "server_is_overloaded": 503}


class OpenAIResponses(NativeProtocol):
    sdk = openai
    path = "/responses"
    forbidden_fields = ("previous_response_id", "conversation", "prompt", "background")

    def is_spoken_by(self, model: Model) -> bool:
        is_openai = type(getattr(model.api, "client", None)) is openai.AsyncOpenAI
        return is_openai and bool(getattr(model.api, "responses_api", False))

    def tools(self, body: Json) -> list[Json]:
        """Tools are also declared by items of the input, and inside namespaces."""
        outer = [tool for holder in (body, *_items(body)) for tool in holder.get("tools") or ()]
        return [*outer, *(tool for namespace in outer for tool in namespace.get("tools") or ())]

    def provider_side_work(self, body: Json) -> Iterator[str]:
        yield from (tool["type"] for tool in self.tools(body) if tool["type"] not in _CLIENT_TOOLS)
        for part in objects_in(_items(body), skip="tools"):
            if part.get("type") == "item_reference" or part.get("file_id") or part.get("file_url"):
                yield "a stored or remote file"
            if not str(part.get("image_url") or "data:").startswith("data:"):
                yield "a URL as an image"

    def messages(self, body: Json) -> list[ChatMessage]:
        system = [{"role": "system", "content": body["instructions"]}] if body.get("instructions") else []
        return _read_items([*system, *_items(body)])

    async def read_reply(self, reply: HttpResponse) -> tuple[ModelOutput, HttpResponse]:
        streamed = "event-stream" in reply.content_type
        document = _assemble(reply.body) if streamed else read_json(reply.body)
        # Inspect gives the usage and the stop reason. It rejects items that it does not know, so it gets only ours.
        known = [item for item in document["output"] if item["type"] in ("message", *_CALLS)]
        output = await model_output_from_openai_responses(Response.construct(**document | {"output": known}))
        if read := _read_items(known):
            output.message.tool_calls = getattr(read[0], "tool_calls", None)
        return output, _stream(document) if streamed else reply

    async def translate(self, request: HttpRequest, body: Json, bridge: AgentBridge) -> HttpResponse:
        reply = await inspect_responses_api_request(body, None, None, None, bridge)
        document = reply.model_dump(mode="json", exclude_none=True, warnings=False)
        return _stream(document) if body.get("stream") else HttpResponse.of_json(document)


def _items(body: Json) -> list[Json]:
    return [{"role": "user", "content": body["input"]}] if isinstance(body["input"], str) else body["input"]


def _read_items(items: Iterable[Json]) -> list[ChatMessage]:
    """Consecutive items of the model's become one message."""
    messages: list[ChatMessage] = []
    for item in items:
        kind, role = item.get("type", "message"), item.get("role")
        if kind in _CALLS or (kind == "message" and role == "assistant"):
            reply = messages[-1] if messages else None
            if not isinstance(reply, ChatMessageAssistant):
                messages.append(reply := ChatMessageAssistant(content=[]))
            if kind in _CALLS:
                reply.tool_calls = [*(reply.tool_calls or ()), _read_call(item)]
            else:
                reply.content = [*reply.content_list, *text_parts(item["content"])]
        elif kind.removesuffix("_output") in _CALLS:
            messages.append(ChatMessageTool(tool_call_id=item["call_id"], content=text_parts(item["output"])))
        elif kind == "message" and role != "user":
            messages.append(ChatMessageSystem(content=text_parts(item["content"])))
        elif kind in ("message", "agent_message"):
            messages.append(ChatMessageUser(content=text_parts(item["content"])))
    return messages


def _read_call(item: Json) -> ToolCall:
    """An MCP tool gets the name that Claude Code would give it."""
    namespace = item.get("namespace") or ""
    name = f"{namespace.rstrip('_')}__{item['name']}" if namespace.startswith("mcp__") else item["name"]
    if item["type"] == "custom_tool_call":
        return ToolCall(item["call_id"], name, {"input": item["input"]}, type="custom")
    try:
        return ToolCall(item["call_id"], name, dict(json.loads(item["arguments"])))
    except (ValueError, TypeError) as error:
        return ToolCall(item["call_id"], name, {"input": item["arguments"]}, parse_error=str(error))


def _assemble(stream: bytes) -> Json:
    """The response that a stream of events ends in."""
    items = []
    for event in events_in(stream):
        if event["type"] == "response.output_item.done":
            items.append(event["item"])
        elif event["type"] in ("response.completed", "response.incomplete"):
            return dict(event["response"], output=items or event["response"]["output"])
        elif event["type"] in ("response.failed", "error"):
            error = event.get("response", event).get("error") or event
            raise StreamError(_STATUS.get(error.get("code") or "server_error", 400), error)
    raise ended_early()


def _stream(response: Json) -> HttpResponse:
    events: list[Json] = [{"type": "response.created", "response": response | {"output": []}}]
    for index, item in enumerate(response["output"]):
        place = {"output_index": index, "item_id": item.get("id")}
        is_message = item["type"] == "message"
        added = item | {"content": []} if is_message else item
        events.append({"type": "response.output_item.added", "output_index": index, "item": added})
        for n, part in enumerate(item["content"] if is_message else ()):
            events.append(
                {"type": "response.output_text.delta", **place, "content_index": n, "delta": part.get("text", "")}
            )
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    events.append({"type": "response.completed", "response": response})
    return HttpResponse.of_events([event | {"sequence_number": n} for n, event in enumerate(events)])


PROTOCOL = OpenAIResponses()
