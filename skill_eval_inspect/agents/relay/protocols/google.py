"""Google's Gemini API."""

from collections.abc import Iterator
from typing import Any

from inspect_ai.agent import AgentBridge
from inspect_ai.agent._bridge.google_api import inspect_google_api_request
from inspect_ai.model import ChatMessage, ChatMessageTool, Model
from inspect_ai.tool import ToolCallError

from skill_eval_inspect.agents.relay.http import HttpRequest, HttpResponse, Json
from skill_eval_inspect.agents.relay.protocols.base import WireProtocol


class GoogleGenerateContent(WireProtocol):
    async def translate(self, request: HttpRequest, body: Json, bridge: AgentBridge) -> HttpResponse:
        failed: set[str] = set()
        contents = [tidied for content in body["contents"] for tidied in _tidy(content, failed)]
        generate: Any = bridge.filter

        async def with_failures(model: Model, messages: list[ChatMessage], *rest: Any) -> Any:
            for message in messages:
                if isinstance(message, ChatMessageTool) and message.tool_call_id in failed:
                    message.error = ToolCallError("unknown", message.text)
            return await generate(model, messages, *rest)

        bridge.filter = with_failures
        document = await inspect_google_api_request(body | {"contents": contents}, None, None, bridge)
        streamed = request.path.endswith(":streamGenerateContent")
        return HttpResponse.of_events([document]) if streamed else HttpResponse.of_json(document)


def _tidy(content: Json, failed: set[str]) -> Iterator[Json]:
    """Rewrites a message so that Inspect reads it rightly, and adds the ids of its failed calls to `failed`.

    Inspect would give a result as JSON, not as the tool's text, and would put the images that come with results
    before them, which other providers reject.
    """
    results, others = [], []
    for part in content.get("parts", ()):
        if result := part.get("functionResponse"):
            result, response = _with_our_id(result), result.get("response") or {}
            if "error" in response:
                failed.add(result.get("id", ""))
            text = response.get("error") or response.get("output")
            results.append({"functionResponse": result | {"response": text if isinstance(text, str) else response}})
            others += result.get("parts", ())
        elif call := part.get("functionCall"):
            others.append(part | {"functionCall": _with_our_id(call)})
        else:
            others.append(part)
    yield from (content | {"parts": parts} for parts in (results, others) if parts)


def _with_our_id(call: Json) -> Json:
    """Gemini CLI puts the tool's name in front of the id that it was given."""
    return call | {"id": call["id"].removeprefix(f"{call['name']}__")} if call.get("id") else call


PROTOCOL = GoogleGenerateContent()
