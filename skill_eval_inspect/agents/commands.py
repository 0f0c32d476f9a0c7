"""Does for the shell commands that an agent CLI runs itself what `Workspace.run` does for ours."""

from collections.abc import Sequence

from inspect_ai.model import ChatMessageAssistant, ChatMessageTool
from inspect_ai.tool import ToolCall

from skill_eval_inspect.agents.adapters import CliAdapter
from skill_eval_inspect.agents.assignment import AgentContext
from skill_eval_inspect.agents.mocks import mark_mock_calls


async def after_reply(context: AgentContext, adapter: CliAdapter, reply: ChatMessageAssistant) -> None:
    """Holds back a reply that will run a command until a core is free, because the CLI times it by the wall clock."""
    if any(adapter.runs_commands(call.function) for call in reply.tool_calls or ()):
        await context.workspace.take_core()


async def after_results(
    context: AgentContext, adapter: CliAdapter, answered: Sequence[tuple[ToolCall, ChatMessageTool]]
) -> None:
    """Frees the core, notes which calls of mocked programs came by now, and records commands that the CLI cut off."""
    context.workspace.release_core()
    if answered and context.assignment.has_mocks:
        await mark_mock_calls(context.workspace, answered[-1][0].id)
    for call, result in answered:
        if adapter.runs_commands(call.function) and adapter.timed_out(result.text):
            command = str(call.arguments.get("command", call.arguments))
            context.workspace.killed_by_agent(command, context.assignment.command_seconds)
