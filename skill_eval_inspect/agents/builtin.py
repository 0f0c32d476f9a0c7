"""The built-in agent: a model, a few tools and a loop."""

from collections.abc import Sequence

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageTool, execute_tools
from inspect_ai.tool import ToolCall, ToolDef
from inspect_ai.util import LimitExceededError, registry_create

from skill_eval_inspect.agents.assignment import AgentContext
from skill_eval_inspect.agents.denials import Denials
from skill_eval_inspect.agents.mocks import mark_mock_calls
from skill_eval_inspect.agents.tools import Toolbox, hand_in_tool
from skill_eval_inspect.errors import InputError


class BuiltinAgent:
    def __init__(self, context: AgentContext) -> None:
        artifact, denials = context.assignment.artifact, Denials(context.assignment.disallowed_tools)
        tools = [*Toolbox(context).tools(), *extra_tools(context), *context.mcp_mocks.tools()]
        self._context = context
        self._hand_in = artifact.tool_name if artifact.mode == "tool" else None
        self._tools = [tool for tool in tools if not denials.hides(tool.name)]

    async def work(self, messages: list[ChatMessage]) -> None:
        """Adds to the conversation until the model stops calling tools, or hands in its work."""
        while True:
            output = await self._context.generate("agent", messages, self._tools)
            if output.stop_reason == "model_length":
                raise limit_reached("context")
            messages.append(output.message)
            if not (calls := output.message.tool_calls):
                if output.stop_reason == "max_tokens":
                    raise limit_reached("output")
                return
            handed_in = False
            # Each result is added at once, so that a limit in a later call does not lose it.
            for call in calls:
                messages.append(result := await self._run(call))
                handed_in |= call.function == self._hand_in and not result.error
            if handed_in:
                return

    async def _run(self, call: ToolCall) -> ChatMessageTool:
        if call.function != "skill":
            await self._context.ready()
        done = await execute_tools([ChatMessageAssistant(content="", tool_calls=[call])], self._tools)
        if self._context.assignment.has_mocks and call.function == "bash":
            await mark_mock_calls(self._context.workspace, call.id)
        return next(message for message in done.messages if isinstance(message, ChatMessageTool))


def extra_tools(context: AgentContext) -> list[ToolDef]:
    """The hand-in tool and those from `--tool`. They run on the host, whichever agent calls them."""
    artifact = context.assignment.artifact
    hand_in = [hand_in_tool(artifact.tool_name)] if artifact.mode == "tool" else []
    return [*hand_in, *registry_tools(context.assignment.registry_tools)]


def registry_tools(names: Sequence[str]) -> list[ToolDef]:
    try:
        return [ToolDef(registry_create("tool", name)) for name in names]
    except (LookupError, TypeError) as error:
        raise InputError(f"--tool takes a tool in Inspect's registry that needs no arguments: {error}") from error


def limit_reached(name: str) -> LimitExceededError:
    """An error that ends the run as Inspect's own limits do, so that it is graded on what it left."""
    return LimitExceededError("custom", value=1, limit=1, message=name)
