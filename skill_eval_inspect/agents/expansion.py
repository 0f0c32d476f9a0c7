"""Turns a skill's body into what the model reads, with Claude Code's substitutions."""

import re
import shlex

from skill_eval_inspect.agents.assignment import AgentContext
from skill_eval_inspect.skill.skill import Skill

_VARIABLE = r"\$\{(?P<variable>CLAUDE_SKILL_DIR|CLAUDE_PLUGIN_ROOT|CLAUDE_SESSION_ID)\}"
_ARGUMENT = r"\$ARGUMENTS\[(?P<index>\d+)\]|(?P<all>\$ARGUMENTS)|(?<!\\)\$(?P<short>\d+)(?!\w)"
_PLACEHOLDER = re.compile(f"{_VARIABLE}|{_ARGUMENT}")
_INJECTION = re.compile(r"(?<!\S)!`([^`\n]+)`|^```![ \t]*\r?\n(.*?)\r?\n```", re.MULTILINE | re.DOTALL)


def runs_commands(skill: Skill) -> bool:
    return _INJECTION.search(skill.body) is not None


async def expand(skill: Skill, arguments: str, session: AgentContext) -> str:
    """Only the skill's own text is searched for commands, never the arguments or a command's output."""
    folder = f"{session.workspace.skills}/{skill.name}"
    variables = {
        "CLAUDE_SKILL_DIR": folder,
        "CLAUDE_PLUGIN_ROOT": session.workspace.skills.removesuffix("/skills") or "/",
        "CLAUDE_SESSION_ID": "skill-eval",
    }
    words, used = _words(arguments), False

    def value(match: re.Match[str]) -> str:
        nonlocal used
        if match["variable"]:
            return variables[match["variable"]]
        if not match["all"] and (index := int(match["index"] or match["short"])) >= len(words):
            return match[0]
        used = True
        return arguments if match["all"] else words[index]

    parts, position = [f"Base directory for this skill: {folder}\n\n"], 0
    for injection in _INJECTION.finditer(skill.body):
        await session.ready()
        command = _PLACEHOLDER.sub(value, injection[1] or injection[2])
        output = await session.workspace.run(command, session.assignment.command_seconds)
        parts += [_PLACEHOLDER.sub(value, skill.body[position : injection.start()]), output.shown(30_000).strip()]
        position = injection.end()
    parts.append(_PLACEHOLDER.sub(value, skill.body[position:]))
    return "".join(parts).strip() + (f"\n\nARGUMENTS: {arguments}" if arguments and not used else "")


def _words(arguments: str) -> list[str]:
    try:
        return shlex.split(arguments)
    except ValueError:
        return arguments.split()
