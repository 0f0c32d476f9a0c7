"""The messages that we send. The first ones are the same in every run of an arm, so providers can cache them."""

from collections.abc import Iterator

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageSystem, ChatMessageUser
from inspect_ai.tool import ToolCall

from skill_eval_inspect.agents.adapters import CliAdapter
from skill_eval_inspect.agents.assignment import PROMPTS, AgentContext
from skill_eval_inspect.agents.expansion import expand, listed_description
from skill_eval_inspect.agents.transcript import result_message
from skill_eval_inspect.suite.cases import History


async def opening(context: AgentContext) -> list[ChatMessage]:
    """The system prompt and the earlier conversation, where there are any, and then the task."""
    task = context.assignment
    system, notes = await _system_prompt(context), await _notes(context)
    if task.adapter.is_cli and task.prompt.startswith("/"):
        # The CLI would take the notes for more arguments of the command.
        system, notes = _joined(system, notes), ""
    messages: list[ChatMessage] = [ChatMessageSystem(content=system)] if system else []
    if task.history:
        messages += _history(task.history)
    return [*messages, ChatMessageUser(content=_joined(task.prompt.strip(), notes))]


async def follow_up(context: AgentContext, said: str) -> ChatMessageUser:
    """A later message of the user's. Its mark has their own words, without any skill that those invoke."""
    return ChatMessageUser(content=_joined(said, await _invoked_skills(context, said)), metadata={"follow_up": said})


def _history(history: History) -> Iterator[ChatMessage]:
    marks = {"history": True}
    for past in history.messages:
        if past.role == "user":
            yield ChatMessageUser(content=past.text, metadata=marks)
            continue
        calls = [ToolCall(call.id, call.tool, call.input) for call in past.calls]
        yield ChatMessageAssistant(content=past.text, tool_calls=calls or None, metadata=marks)
        for call, made in zip(calls, past.calls, strict=True):
            yield result_message(call, made.output, failed=made.failed).model_copy(update={"metadata": marks})


async def _system_prompt(context: AgentContext) -> str:
    """A CLI has its own system prompt and list of skills, so it gets only what the config and the case add."""
    task, is_cli = context.assignment, context.assignment.adapter.is_cli
    bodies = {skill.name: await expand(skill, task.arguments_for(skill) or "", context) for skill in task.preloaded}
    offered = {} if is_cli else {skill.name: listed_description(skill) for skill in task.offered}
    skills = PROMPTS.render("skills.md", assignment=task, bodies=bodies, offered=offered)
    if (system := task.system) is None:
        system = "" if is_cli else PROMPTS.render("system.md", assignment=task, root=context.workspace.root)
    parts = [system.replace("{skill}", skills)] if "{skill}" in system else [system, skills]
    return _joined(*parts, task.case_system)


async def _notes(context: AgentContext) -> str:
    """What follows the prompt: the list of fixtures, and any skill that it invokes."""
    task = context.assignment
    notes = PROMPTS.render("notes.md", assignment=task, listed=task.fixtures if task.tools else ())
    return _joined(notes, await _invoked_skills(context, task.prompt))


async def _invoked_skills(context: AgentContext, said: str) -> str:
    """The text of the skills that a message invokes and the agent would not load by itself."""
    task, adapter = context.assignment, context.assignment.adapter
    invoked = {}
    for skill in task.installed:
        if (arguments := task.arguments_for(skill, said)) is None or skill in task.preloaded:
            continue
        if not (isinstance(adapter, CliAdapter) and adapter.expands(said, skill.name)):
            invoked[skill.name] = await expand(skill, arguments, context)
    return PROMPTS.render("invoked.md", invoked=invoked)


def _joined(*paragraphs: str | None) -> str:
    return "\n\n".join(filter(None, paragraphs))
