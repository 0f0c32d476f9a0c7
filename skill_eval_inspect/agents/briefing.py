"""The first messages of a run. Nothing in them differs between runs of an arm, so providers can cache them."""

from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser

from skill_eval_inspect.agents.assignment import PROMPTS, AgentContext
from skill_eval_inspect.agents.expansion import expand


async def opening(session: AgentContext) -> list[ChatMessage]:
    """Claude Code and Codex bring their own system prompt and list of skills, so they are given less."""
    assignment, builtin = session.assignment, session.assignment.agent == "builtin"
    arguments = {skill.name: assignment.arguments_for(skill) for skill in assignment.installed}
    bodies = {skill.name: await expand(skill, arguments[skill.name] or "", session) for skill in assignment.preloaded}
    invoked = {
        skill.name: await expand(skill, given, session)
        for skill in assignment.installed
        if (given := arguments[skill.name]) is not None and skill.name not in bodies
        # Claude Code expands a command itself, but only one that opens the prompt.
        if not (assignment.agent == "claude-code" and assignment.prompt.startswith("/"))
    }
    skills = PROMPTS.render(
        "skills.md", assignment=assignment, bodies=bodies, offered=assignment.offered if builtin else []
    )
    ours = PROMPTS.render("system.md", assignment=assignment, root=session.workspace.root)
    system = assignment.system if assignment.system is not None else ours if builtin else ""
    parts = [system.replace("{skill}", skills)] if "{skill}" in system else [system, skills]
    system = "\n\n".join(filter(None, [*parts, assignment.case_system]))
    listed = assignment.fixtures if assignment.tools else ()
    task = ChatMessageUser(content=PROMPTS.render("task.md", assignment=assignment, listed=listed, invoked=invoked))
    return [ChatMessageSystem(content=system), task] if system else [task]
