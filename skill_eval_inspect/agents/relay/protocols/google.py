"""Google's Gemini API."""

from inspect_ai.agent import AgentBridge
from inspect_ai.agent._bridge.google_api import inspect_google_api_request

from skill_eval_inspect.agents.relay.http import HttpRequest, HttpResponse, Json
from skill_eval_inspect.agents.relay.protocols.base import WireProtocol


class GoogleGenerateContent(WireProtocol):
    async def translate(self, request: HttpRequest, body: Json, bridge: AgentBridge) -> HttpResponse:
        document = await inspect_google_api_request(body, None, None, bridge)
        streamed = request.path.endswith(":streamGenerateContent")
        return HttpResponse.of_events([document]) if streamed else HttpResponse.of_json(document)


PROTOCOL = GoogleGenerateContent()
