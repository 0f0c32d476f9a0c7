"""Answers the agent's calls to mocked MCP tools, on the host."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NoReturn

from inspect_ai.model import ChatMessageSystem, ChatMessageUser
from inspect_ai.tool import ToolDef, ToolError, ToolParams
from inspect_ai.util import suspend_limits
from inspect_ai.util._json import resolve_schema_references

from skill_eval_inspect.errors import SkillEvalError
from skill_eval_inspect.frozen import Frozen, fingerprint
from skill_eval_inspect.mcp_mocks.arguments import first_violation
from skill_eval_inspect.mcp_mocks.servers import Arguments, MockServer, MockTool, Recording, plain_name
from skill_eval_inspect.mcp_mocks.templates import fill
from skill_eval_inspect.models.calls import Generate
from skill_eval_inspect.prompts import Prompts

AGENT_CALLS_PER_TURN = 4
"""A run may call `type: agent` mocks this many times for each turn that it is allowed."""

_PROMPTS = Prompts("skill_eval_inspect.mcp_mocks")


class MockAbortedError(SkillEvalError):
    """A call broke a mock's rules. The run ends there, and fails."""


class MockAnswer(Frozen):
    text: str
    is_error: bool = False


class MockCall(Frozen):
    tool: str
    input: str
    """The arguments, as JSON with sorted keys."""
    output: str
    failed: bool


class MockResponder:
    """Plays the mocked servers for one run."""

    def __init__(self, servers: Sequence[MockServer], generate: Generate, max_turns: int) -> None:
        self.servers = servers
        self.calls: tuple[MockCall, ...] = ()
        self.aborted: str | None = None
        """Why the run was ended, if it was."""
        self.recordings: dict[str, str] = {}
        """The model's new answers, as the text of files to copy into `mocks/.replay/`, by path."""
        self._generate = generate
        self._agent_call_limit = AGENT_CALLS_PER_TURN * max_turns
        self._agent_calls = 0
        # Calls are answered one at a time, because an agent mock's answer depends on the calls before it.
        self._lock = asyncio.Lock()

    def tools(self) -> list[ToolDef]:
        """The mocked tools, for an agent that runs in this process."""
        return [self._define(server, tool) for server in self.servers for tool in server.tools]

    async def answer(self, server: MockServer, tool: MockTool, arguments: Arguments) -> MockAnswer:
        """Answers one call and records it. Raises MockAbortedError if this call or an earlier one ended the run."""
        async with self._lock:
            if self.aborted:
                raise MockAbortedError(self.aborted)
            if violation := first_violation(tool.expect, arguments):
                self._abort(server, tool, arguments, violation)
            try:
                body = fill(tool.body, arguments, tool.files)
            except FileNotFoundError as error:
                answer = MockAnswer(text=str(error), is_error=True)
            else:
                if tool.type == "agent":
                    answer = await self._play_server(server, tool, arguments, body)
                else:
                    answer = MockAnswer(text=body, is_error=tool.error)
            self._record(server, tool, arguments, answer)
            return answer

    async def _play_server(self, server: MockServer, tool: MockTool, arguments: Arguments, body: str) -> MockAnswer:
        """Replays the recording of this call, or else asks the model and makes a recording."""
        self._agent_calls += 1
        if self._agent_calls > self._agent_call_limit:
            reason = f"agent mocks were called more than {self._agent_call_limit} times. Raise the case's max_turns"
            self._abort(server, tool, arguments, reason)
        names = {server.tool_name(one) for one in server.tools}
        earlier = [call for call in self.calls if call.tool in names]
        key = fingerprint(body, tool.abort_when, as_json(arguments), earlier)
        repeats = sum((call.tool, call.input) == (server.tool_name(tool), as_json(arguments)) for call in earlier)
        if recording := _recording_for(tool, arguments, key, repeats):
            return MockAnswer(text=recording.output, is_error=recording.verdict == "tool_error")

        system = _PROMPTS.render("server.md", server=server.name, tool=tool, instructions=body)
        call = _PROMPTS.render("call.md", tool=server.tool_name(tool), arguments=as_json(arguments), earlier=earlier)
        with suspend_limits():
            output = await self._generate("grader", [ChatMessageSystem(content=system), ChatMessageUser(content=call)])
        reply = output.completion.strip()
        if tool.abort_when and reply.startswith("ABORT:"):
            self._abort(server, tool, arguments, reply.removeprefix("ABORT:").strip())
        answer = MockAnswer(text=reply.removeprefix("ERROR:").strip(), is_error=reply.startswith("ERROR:"))
        recording = Recording(
            input=arguments,
            output=answer.text,
            verdict="tool_error" if answer.is_error else "ok",
            recorded_at=datetime.now(UTC).isoformat(),
            key=key,
        )
        self.recordings[f"{plain_name(server.name)}/{tool.name}-{key}.json"] = (
            recording.model_dump_json(indent=2) + "\n"
        )
        return answer

    def _abort(self, server: MockServer, tool: MockTool, arguments: Arguments, reason: str) -> NoReturn:
        self.aborted = f"The mock of {tool.name} on the server {server.name} ended the run: {reason.rstrip('.')}."
        self.recordings.clear()
        self._record(server, tool, arguments, MockAnswer(text=self.aborted, is_error=True))
        raise MockAbortedError(self.aborted)

    def _record(self, server: MockServer, tool: MockTool, arguments: Arguments, answer: MockAnswer) -> None:
        name = server.tool_name(tool)
        self.calls += (MockCall(tool=name, input=as_json(arguments), output=answer.text, failed=answer.is_error),)

    def _define(self, server: MockServer, tool: MockTool) -> ToolDef:
        async def call(**kwargs: Any) -> str:
            answer = await self.answer(server, tool, kwargs)
            if answer.is_error:
                raise ToolError(answer.text)
            return answer.text

        # JSON Schema allows other arguments unless it says otherwise, and Inspect assumes the opposite.
        schema = {"additionalProperties": True} | resolve_schema_references(tool.input_schema)
        parameters = ToolParams.model_validate(_for_inspect(schema))
        for name, parameter in parameters.properties.items():
            # Inspect refuses a parameter that has no description.
            parameter.description = parameter.description or name
        return ToolDef(call, server.tool_name(tool), tool.description, parameters, parallel=False, max_output=0)


def _for_inspect(schema: Any) -> Any:
    """Respells what Inspect's schemas cannot hold: `true` for any value, and a list of schemas for a tuple."""
    if not isinstance(schema, dict):
        return {"anyOf": list(map(_for_inspect, schema))} if isinstance(schema, list) else {}
    respelled = dict(schema)
    if "items" in schema:
        respelled["items"] = _for_inspect(schema["items"])
    if isinstance(schema.get("anyOf"), list):
        respelled["anyOf"] = list(map(_for_inspect, schema["anyOf"]))
    if isinstance(schema.get("properties"), dict):
        respelled["properties"] = {name: _for_inspect(inner) for name, inner in schema["properties"].items()}
    return respelled


def _recording_for(tool: MockTool, arguments: Arguments, key: str, repeats: int) -> Recording | None:
    """Ours match by key. Claude Code's match by arguments, and a repeated call gets them in the order recorded."""
    exact = [recording for recording in tool.recordings if recording.key == key]
    unkeyed = [recording for recording in tool.recordings if recording.key is None and recording.input == arguments]
    return next(iter(exact or unkeyed[repeats:] or unkeyed[-1:]), None)


def as_json(arguments: Mapping[str, object]) -> str:
    return json.dumps(arguments, ensure_ascii=False, sort_keys=True)
