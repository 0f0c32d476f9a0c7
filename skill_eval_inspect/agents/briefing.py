"""The first messages of a run. Nothing in them differs between runs of an arm, so providers can cache them."""

from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser

from skill_eval_inspect.agents.adapters import CliAdapter
from skill_eval_inspect.agents.assignment import PROMPTS, AgentContext
from skill_eval_inspect.agents.expansion import expand, listed_description


async def opening(context: AgentContext) -> list[ChatMessage]:
    """The system prompt, if there is one, and the task."""
    system, task = await _system_prompt(context), ChatMessageUser(content=await _task(context))
    return [ChatMessageSystem(content=system), task] if system else [task]


async def _system_prompt(context: AgentContext) -> str:
    """A CLI has its own system prompt and list of skills, so it gets only what the config and the case add."""
    task, is_cli = context.assignment, context.assignment.adapter.is_cli
    bodies = {skill.name: await expand(skill, task.arguments_for(skill) or "", context) for skill in task.preloaded}
    offered = {} if is_cli else {skill.name: listed_description(skill) for skill in task.offered}
    skills = PROMPTS.render("skills.md", assignment=task, bodies=bodies, offered=offered)
    if (system := task.system) is None:
        system = "" if is_cli else PROMPTS.render("system.md", assignment=task, root=context.workspace.root)
    parts = [system.replace("{skill}", skills)] if "{skill}" in system else [system, skills]
    return "\n\n".join(filter(None, [*parts, task.case_system]))


async def _task(context: AgentContext) -> str:
    """The prompt, with the list of fixtures and any skill that it invokes and the agent would not load itself."""
    task, adapter = context.assignment, context.assignment.adapter
    invoked = {}
    for skill in task.installed:
        if (arguments := task.arguments_for(skill)) is None or skill in task.preloaded:
            continue
        if not (isinstance(adapter, CliAdapter) and adapter.expands(task.prompt, skill.name)):
            invoked[skill.name] = await expand(skill, arguments, context)
    return PROMPTS.render("task.md", assignment=task, listed=task.fixtures if task.tools else (), invoked=invoked)
