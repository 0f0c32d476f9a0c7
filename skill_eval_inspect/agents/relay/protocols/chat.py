"""OpenAI's Chat Completions API."""

from inspect_ai.agent import AgentBridge
from inspect_ai.agent._bridge.completions import inspect_completions_api_request

from skill_eval_inspect.agents.relay.http import HttpRequest, HttpResponse, Json
from skill_eval_inspect.agents.relay.protocols.base import WireProtocol


class ChatCompletions(WireProtocol):
    async def translate(self, request: HttpRequest, body: Json, bridge: AgentBridge) -> HttpResponse:
        reply = await inspect_completions_api_request(body, None, bridge)
        document = reply.model_dump(mode="json", exclude_none=True, warnings=False)
        if not body.get("stream"):
            return HttpResponse.of_json(document)
        for choice in document["choices"]:
            choice["delta"] = choice.pop("message")
            for index, call in enumerate(choice["delta"].get("tool_calls", ())):
                call["index"] = index
        chunk = HttpResponse.of_events([document | {"object": "chat.completion.chunk"}])
        return HttpResponse(200, chunk.body + b"data: [DONE]\n\n", chunk.content_type)


PROTOCOL = ChatCompletions()
