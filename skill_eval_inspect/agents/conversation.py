"""Runs an agent through its task, and through whatever the user says after it."""

from typing import Protocol

from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser
from inspect_ai.util import suspend_limits
from pydantic import BaseModel

from skill_eval_inspect.agents.adapters import CliAdapter
from skill_eval_inspect.agents.assignment import PROMPTS, AgentContext
from skill_eval_inspect.agents.briefing import follow_up, opening
from skill_eval_inspect.agents.builtin import BuiltinAgent, limit_reached
from skill_eval_inspect.agents.transcript import steps_of
from skill_eval_inspect.errors import DiskLimitError
from skill_eval_inspect.log import log
from skill_eval_inspect.mcp_mocks.answering import MockAbortedError
from skill_eval_inspect.models.calls import ask_for


class RunningAgent(Protocol):
    async def work(self, messages: list[ChatMessage]) -> None:
        """Answers the user's last message, and adds all that it says and does to `messages`."""


class _UserReply(BaseModel):
    agent_is_waiting: bool
    message: str


async def converse(context: AgentContext, messages: list[ChatMessage]) -> None:
    """Runs every turn of a case. It fills `messages` as it goes, so that they are there when a limit ends the run."""
    task, agent = context.assignment, _start_agent(context)
    try:
        messages[:] = await opening(context)
        await agent.work(messages)
        for turn in task.turns:
            messages.append(await follow_up(context, turn))
            await agent.work(messages)
        for _ in range(task.user.max_turns if task.user else 0):
            if not (reply := await _simulated_reply(context, messages)):
                break
            messages.append(await follow_up(context, reply))
            await agent.work(messages)
    except DiskLimitError:
        raise limit_reached("disk") from None
    except MockAbortedError as error:
        log.info("a mocked MCP server ended the run", reason=str(error))


def _start_agent(context: AgentContext) -> RunningAgent:
    if not isinstance(adapter := context.assignment.adapter, CliAdapter):
        return BuiltinAgent(context)
    from skill_eval_inspect.agents.cli_agent import CliAgent

    return CliAgent(context, adapter)


async def _simulated_reply(context: AgentContext, messages: list[ChatMessage]) -> str | None:
    """What the simulated user says next, or None if the agent is not waiting. It sees no tool call or subagent."""
    task = context.assignment
    spoken = [step for step in steps_of(messages) if step.turn and not (step.is_call or step.subagent)]
    lines = [f"user: {task.prompt}", *(f"{step.kind}: {step.text}" for step in spoken)]
    prompt: list[ChatMessage] = [
        ChatMessageSystem(content=PROMPTS.render("user.md", facts=task.user and task.user.facts)),
        ChatMessageUser(content="\n\n".join(lines)),
    ]
    with suspend_limits():
        reply = await ask_for(_UserReply, context.generate, "user", prompt)
    return reply.message if reply.agent_is_waiting else None
