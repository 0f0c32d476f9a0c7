"""Plays a case's own solution in place of an agent, and records it as an agent's work, so that every check sees it."""

from inspect_ai.model import ChatMessage, ChatMessageAssistant
from inspect_ai.tool import ToolCall

from skill_eval_inspect.agents.transcript import result_message
from skill_eval_inspect.engine.staging import Staging
from skill_eval_inspect.plan.specs import FixedSolution

_SHOWN_CHARACTERS = 30_000


async def play_solution(solution: FixedSolution, staging: Staging, messages: list[ChatMessage]) -> None:
    """A command that fails is a failed step, and the rest still run."""

    def add_call(tool: str, arguments: dict[str, str], result: str, *, failed: bool = False) -> None:
        call = ToolCall(f"call-{len(messages)}", tool, arguments)
        messages.append(ChatMessageAssistant(content="", tool_calls=[call]))
        messages.append(result_message(call, result, failed=failed))

    if solution.files:
        await staging.workspace.overwrite(staging.entries(solution.files))
    for command in solution.commands:
        output = await staging.workspace.run(command, staging.work.limits.command_seconds)
        add_call("bash", {"command": command}, output.shown(_SHOWN_CHARACTERS), failed=output.exit_code != 0)
    artifact = staging.work.input.artifact
    if artifact.mode == "tool" and solution.answer:
        add_call(artifact.tool_name, {"content": solution.answer}, "Received.")
    else:
        messages.append(ChatMessageAssistant(content=solution.answer))
