"""Turns a skill's body into what the model reads, with Claude Code's substitutions."""

import re
import shlex

from skill_eval_inspect.agents.assignment import AgentContext
from skill_eval_inspect.skill.skill import Skill
from skill_eval_inspect.text.shortening import shorten

LISTED_CHARACTERS = 1536
"""Where Claude Code cuts a description in its list of skills."""

_INJECTION = re.compile(r"(?<!\S)!`([^`\n]+)`|^```![ \t]*\r?\n(.*?)\r?\n```", re.MULTILINE | re.DOTALL)


class Substitution:
    """Replaces a skill's placeholders. What it puts in is not searched for more of them."""

    def __init__(self, arguments: str, names: list[str], variables: dict[str, str]) -> None:
        self.used_arguments = False
        self._arguments = arguments
        self._words = _words(arguments)
        self._names = names
        self._variables = variables
        named = "".join(rf"|{re.escape(name)}(?![\w\[])" for name in names)
        self._placeholder = re.compile(
            r"\$\{(?P<variable>CLAUDE_\w+)\}"
            rf"|(?P<escape>(?<!\\)\\)\$(?=\d|ARGUMENTS{named})"
            rf"|\$(?P<argument>ARGUMENTS\[\d+\]|ARGUMENTS|\d+(?!\w){named})"
        )

    def apply(self, text: str) -> str:
        return self._placeholder.sub(self._value, text)

    def _value(self, match: re.Match[str]) -> str:
        if match["variable"]:
            return self._variables.get(match["variable"], match[0])
        if match["escape"]:
            return "$"
        if (value := self._argument(match["argument"])) is None:
            return match[0]
        self.used_arguments = True
        return value

    def _argument(self, name: str) -> str | None:
        """A named argument that was not given is empty. A numbered one is None, and stays as it is written."""
        if name == "ARGUMENTS":
            return self._arguments
        is_named = name in self._names
        place = self._names.index(name) if is_named else int(name.removeprefix("ARGUMENTS").strip("[]"))
        if place < len(self._words):
            return self._words[place]
        return "" if is_named else None


def runs_commands(skill: Skill) -> bool:
    return _INJECTION.search(skill.body) is not None


def listed_description(skill: Skill) -> str:
    """What the agent reads about a skill before it loads it."""
    description = skill.description or skill.body.strip().partition("\n")[0].lstrip("# ")
    when = skill.front_matter.get("when_to_use")
    return shorten(f"{description} - {when}" if when else description, LISTED_CHARACTERS)


async def expand(skill: Skill, arguments: str, context: AgentContext) -> str:
    """Only the skill's own text is searched for commands, never the arguments or a command's output."""
    variables = _variables(skill, context)
    substitution = Substitution(arguments, _argument_names(skill), variables)
    parts, position = [f"Base directory for this skill: {variables['CLAUDE_SKILL_DIR']}\n\n"], 0
    for injection in _INJECTION.finditer(skill.body):
        await context.ready()
        command = substitution.apply(injection[1] or injection[2])
        output = await context.workspace.run(command, context.assignment.command_seconds)
        parts += [substitution.apply(skill.body[position : injection.start()]), output.shown(30_000).strip()]
        position = injection.end()
    parts.append(substitution.apply(skill.body[position:]))
    text = "".join(parts).strip()
    return f"{text}\n\nARGUMENTS: {arguments}" if arguments and not substitution.used_arguments else text


def _variables(skill: Skill, context: AgentContext) -> dict[str, str]:
    task, workspace = context.assignment, context.workspace
    # Without a plugin, the parent of the skills' folder makes `${CLAUDE_PLUGIN_ROOT}/skills/NAME` work.
    plugin_root = context.plugin_root if task.has_plugin_files else workspace.skills.removesuffix("/skills") or "/"
    return {
        "CLAUDE_SKILL_DIR": f"{workspace.skills}/{skill.name}",
        "CLAUDE_PROJECT_DIR": workspace.root,
        "CLAUDE_PLUGIN_ROOT": plugin_root,
        "CLAUDE_PLUGIN_DATA": f"{workspace.skills}/.plugin-data",
        # The same in every run, so that providers can cache the prompt.
        "CLAUDE_SESSION_ID": "skill-eval",
        "CLAUDE_EFFORT": task.effort or "medium",
    }


def _argument_names(skill: Skill) -> list[str]:
    declared = skill.front_matter.get("arguments")
    names = declared.split() if isinstance(declared, str) else declared if isinstance(declared, list) else []
    return [name for name in names if isinstance(name, str) and name.strip() and not name.isdigit()]


def _words(arguments: str) -> list[str]:
    try:
        return shlex.split(arguments)
    except ValueError:
        return arguments.split()
