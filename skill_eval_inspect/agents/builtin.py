"""The built-in agent: a model, a few tools and a loop."""

from collections.abc import Sequence

from inspect_ai.model import ChatMessage, execute_tools
from inspect_ai.tool import ToolDef
from inspect_ai.util import LimitExceededError, registry_create

from skill_eval_inspect.agents.assignment import AgentContext
from skill_eval_inspect.agents.tools import Toolbox, hand_in_tool
from skill_eval_inspect.errors import InputError


class BuiltinAgent:
    def __init__(self, session: AgentContext) -> None:
        artifact = session.assignment.artifact
        self._session = session
        self._hand_in = artifact.tool_name if artifact.mode == "tool" else None
        self._tools = [*Toolbox(session).tools(), *extra_tools(session)]

    async def work(self, messages: list[ChatMessage]) -> None:
        """Adds to the conversation until the model stops calling tools."""
        while True:
            output = await self._session.generate("agent", messages, self._tools)
            if output.stop_reason == "model_length":
                raise limit_reached("context")
            messages.append(output.message)
            if not (calls := output.message.tool_calls):
                if output.stop_reason == "max_tokens":
                    raise limit_reached("output")
                return
            if any(call.function != "skill" for call in calls):
                await self._session.ready()
            results = (await execute_tools(messages, self._tools)).messages
            messages.extend(results)
            if any(
                result.role == "tool" and result.function == self._hand_in and not result.error for result in results
            ):
                return


def extra_tools(session: AgentContext) -> list[ToolDef]:
    """Those that run on the host, whichever agent calls them."""
    artifact = session.assignment.artifact
    hand_in = [hand_in_tool(artifact.tool_name)] if artifact.mode == "tool" else []
    return [*hand_in, *registry_tools(session.assignment.registry_tools)]


def registry_tools(names: Sequence[str]) -> list[ToolDef]:
    try:
        return [ToolDef(registry_create("tool", name)) for name in names]
    except (LookupError, TypeError) as error:
        raise InputError(f"--tool takes a tool in Inspect's registry that needs no arguments: {error}") from error


def limit_reached(name: str) -> LimitExceededError:
    """Ends the run as Inspect's own limits do, so that it is graded on what it left."""
    return LimitExceededError("custom", value=1, limit=1, message=name)
