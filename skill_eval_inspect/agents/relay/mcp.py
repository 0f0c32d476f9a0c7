"""Offers tools that run on the host to an agent CLI, as MCP servers over HTTP."""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial

from inspect_ai.model import ChatMessageAssistant, ChatMessageTool, execute_tools
from inspect_ai.tool import ToolCall, ToolDef

from skill_eval_inspect.agents.denials import Denials
from skill_eval_inspect.agents.relay.http import HttpRequest, HttpResponse, Json
from skill_eval_inspect.mcp_mocks.answering import MockAnswer, MockResponder

OUR_SERVER = "eval"
"""The server of the hand-in tool and of those from `--tool`."""

_METHOD_NOT_FOUND = -32601


@dataclass(frozen=True)
class HostTool:
    name: str
    description: str
    schema: Json
    call: Callable[[Json], Awaitable[MockAnswer]]


def host_servers(tools: Sequence[ToolDef], mocks: MockResponder, denials: Denials) -> dict[str, list[HostTool]]:
    """The tools of each server, by the server's name."""
    servers = {
        server.registered_name: [
            HostTool(tool.name, tool.description, tool.input_schema, partial(mocks.answer, server, tool))
            for tool in server.tools
            if not denials.hides(server.tool_name(tool))
        ]
        for server in mocks.servers
    }
    for tool in tools:
        schema = tool.parameters.model_dump(exclude_none=True)
        servers.setdefault(OUR_SERVER, []).append(HostTool(tool.name, tool.description, schema, partial(_run, tool)))
    return servers


async def answer_mcp(tools: Sequence[HostTool], request: HttpRequest) -> HttpResponse:
    """One JSON-RPC message. The server keeps no session and opens no stream of its own, which MCP allows."""
    if request.method != "POST":
        return HttpResponse(405)
    try:
        message = json.loads(request.body)
        if "id" not in message:
            return HttpResponse(202)
        method, parameters = message["method"], dict(message.get("params") or {})
        arguments = dict(parameters.get("arguments") or {})
    except (ValueError, TypeError, KeyError) as error:
        return HttpResponse.of_error(400, f"This is not a JSON-RPC request: {error}")
    outcome: Json = {"error": {"code": _METHOD_NOT_FOUND, "message": "There is no such method or tool."}}
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "skill-eval", "version": "1"}}
        outcome = {"result": about | {"protocolVersion": parameters.get("protocolVersion")}}
    elif method == "ping":
        outcome = {"result": {}}
    elif method == "tools/list":
        listed = [{"name": tool.name, "description": tool.description, "inputSchema": tool.schema} for tool in tools]
        outcome = {"result": {"tools": listed}}
    elif method == "tools/call" and (tool := next((t for t in tools if t.name == parameters.get("name")), None)):
        answer = await tool.call(arguments)
        outcome = {"result": {"content": [{"type": "text", "text": answer.text}], "isError": answer.is_error}}
    return HttpResponse.of_json({"jsonrpc": "2.0", "id": message["id"], **outcome})


async def _run(tool: ToolDef, arguments: Json) -> MockAnswer:
    call = ChatMessageAssistant(content="", tool_calls=[ToolCall(tool.name, tool.name, arguments)])
    result = (await execute_tools([call], [tool])).messages[0]
    if isinstance(result, ChatMessageTool) and result.error:
        return MockAnswer(text=result.error.message, is_error=True)
    return MockAnswer(text=result.text)
