"""Runs an agent through its task, and through whatever the user says after it."""

from typing import Protocol

from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser
from inspect_ai.util import suspend_limits
from pydantic import BaseModel

from skill_eval_inspect.agents.adapters import CliAdapter
from skill_eval_inspect.agents.assignment import PROMPTS, AgentContext
from skill_eval_inspect.agents.briefing import opening
from skill_eval_inspect.agents.builtin import BuiltinAgent, limit_reached
from skill_eval_inspect.agents.transcript import steps
from skill_eval_inspect.errors import DiskLimitError
from skill_eval_inspect.log import log
from skill_eval_inspect.mcp_mocks.answering import MockAbortedError
from skill_eval_inspect.models.calls import ask_for


class Agent(Protocol):
    async def work(self, messages: list[ChatMessage]) -> None: ...


class _UserReply(BaseModel):
    agent_is_waiting: bool
    message: str


async def converse(session: AgentContext, messages: list[ChatMessage]) -> None:
    """Fills `messages` as it goes, so that they are there even when a limit ends the run."""
    assignment, agent = session.assignment, _agent(session)
    try:
        messages[:] = await opening(session)
        await agent.work(messages)
        for turn in assignment.turns:
            messages.append(ChatMessageUser(content=turn))
            await agent.work(messages)
        for _ in range(assignment.user.max_turns if assignment.user else 0):
            if not (reply := await _users_reply(session, messages)):
                break
            messages.append(ChatMessageUser(content=reply))
            await agent.work(messages)
    except DiskLimitError:
        raise limit_reached("disk") from None
    except MockAbortedError as error:
        log.info("a mocked MCP server ended the run", reason=str(error))


def _agent(session: AgentContext) -> Agent:
    if not isinstance(adapter := session.assignment.adapter, CliAdapter):
        return BuiltinAgent(session)
    from skill_eval_inspect.agents.cli_agent import CliAgent

    return CliAgent(session, adapter)


async def _users_reply(session: AgentContext, messages: list[ChatMessage]) -> str | None:
    assignment = session.assignment
    spoken = [("user", assignment.prompt), *(step for step in steps(messages) if isinstance(step, tuple))]
    prompt: list[ChatMessage] = [
        ChatMessageSystem(content=PROMPTS.render("user.md", facts=assignment.user and assignment.user.facts)),
        ChatMessageUser(content="\n\n".join(f"{speaker}: {text}" for speaker, text in spoken)),
    ]
    with suspend_limits():
        reply = await ask_for(_UserReply, session.generate, "user", prompt)
    return reply.message if reply.agent_is_waiting else None
