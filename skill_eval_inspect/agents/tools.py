"""The built-in agent's tools."""

import functools
import stat
from collections.abc import Awaitable, Callable
from typing import Any

from inspect_ai.model import ContentImage
from inspect_ai.tool import ToolDef, ToolError, ToolParam, ToolParams

from skill_eval_inspect.agents.assignment import AgentContext
from skill_eval_inspect.agents.denials import Denials
from skill_eval_inspect.agents.expansion import expand
from skill_eval_inspect.grading.images import image_url
from skill_eval_inspect.records.snapshot import DEPENDENCY_FOLDERS
from skill_eval_inspect.text.counting import listing

SHOWN_CHARACTERS = 30_000
"""The most of one result that the model is given. What is left out is always flagged."""
LISTED_FILES = 500

Action = Callable[..., Awaitable[Any]]


class Toolbox:
    def __init__(self, context: AgentContext) -> None:
        self._context = context
        self._workspace = context.workspace
        self._denials = Denials(context.assignment.disallowed_tools)

    def tools(self) -> list[ToolDef]:
        path = "Absolute, or relative to the working directory."
        every = {
            "bash": self._define(
                self.bash,
                "Runs a shell command and returns what it printed. Each call starts a new shell in the working "
                "directory. A process started with & lives on between calls.",
                command="The command.",
            ),
            "read_file": self._define(
                self.read_file,
                "Returns a text file's content, or shows an image.",
                path=path,
                first_line=ToolParam(type="integer", description="The line to start from; 1 by default."),
            ),
            "write_file": self._define(
                self.write_file, "Creates or replaces a file, and its folders.", path=path, content="The whole content."
            ),
            "edit_file": self._define(
                self.edit_file,
                "Replaces one passage of a file.",
                path=path,
                old_text="The exact text to replace, which must occur once.",
                new_text="What takes its place.",
            ),
            "list_files": self._define(
                self.list_files,
                "Lists the files under a folder.",
                path=ToolParam(type="string", description=f"{path} The working directory by default."),
            ),
            "skill": self._define(
                self.skill,
                "Loads an installed skill and returns its instructions.",
                name="The skill's name.",
                arguments=ToolParam(type="string", description="Arguments for the skill, if it takes any."),
            ),
        }
        assignment = self._context.assignment
        names = (*assignment.tools, "skill") if assignment.skill_tool else assignment.tools
        return [every[name] for name in names]

    def _define(self, action: Action, description: str, **parameters: str | ToolParam) -> ToolDef:
        """Defines a tool that refuses the calls which the case disallows."""

        @functools.wraps(action)
        async def checked(**arguments: Any) -> Any:
            if rule := self._denials.rule_against(action.__name__, arguments):
                raise ToolError(f"Permission denied: {rule} is not allowed here.")
            return await action(**arguments)

        return _define(checked, description, **parameters)

    async def bash(self, command: str) -> str:
        output = await self._workspace.run(command, self._context.assignment.command_seconds)
        if output.exit_code != 0:
            raise ToolError(output.shown(SHOWN_CHARACTERS))
        return output.shown(SHOWN_CHARACTERS) or "(no output)"

    async def read_file(self, path: str, first_line: int = 1) -> str | ContentImage:
        content = await self._workspace.sandbox.read_file(self._workspace.absolute(path), text=False)
        if url := image_url(content):
            return ContentImage(image=url)
        if b"\0" in content[:8000]:
            raise ToolError(f"{path} is a binary file of {len(content):,} bytes.")
        text = content.split(b"\n", max(first_line - 1, 0))[-1].decode(errors="replace")
        if len(text) <= SHOWN_CHARACTERS:
            return text or "(empty)"
        line = max(first_line, 1) + text.count("\n", 0, SHOWN_CHARACTERS)
        return f"{text[:SHOWN_CHARACTERS]}\n[The file goes on. Read the rest with first_line={line}.]"

    async def write_file(self, path: str, content: str) -> str:
        await self._workspace.sandbox.write_file(self._workspace.absolute(path), content)
        return f"Wrote {path}."

    async def edit_file(self, path: str, old_text: str, new_text: str) -> str:
        text = await self._workspace.sandbox.read_file(self._workspace.absolute(path))
        if old_text not in text and "\r\n" in text:
            old_text, new_text = old_text.replace("\n", "\r\n"), new_text.replace("\n", "\r\n")
        if not old_text or (count := text.count(old_text)) != 1:
            raise ToolError(f"old_text must occur once in {path}, and occurs {count if old_text else 0} times.")
        return await self.write_file(path, text.replace(old_text, new_text))

    async def list_files(self, path: str = ".") -> str:
        found = await self._workspace.listing(path, closed=(".git", *DEPENDENCY_FOLDERS))
        names = sorted(f"{name}/" if stat.S_ISDIR(listed.mode) else name for name, listed in found.items())
        if len(names) > LISTED_FILES:
            names[LISTED_FILES:] = [f"[{len(names) - LISTED_FILES:,} more. List a folder to see them.]"]
        return "\n".join(names) or f"There are no files under {path}."

    async def skill(self, name: str, arguments: str = "") -> str:
        assignment = self._context.assignment
        skills = {skill.name: skill for skill in (*assignment.offered, *assignment.preloaded)}
        if (skill := skills.get(name.lstrip("/").rpartition(":")[2])) is None:
            raise ToolError(f"There is no skill named {name}. Installed: {listing(skills, 50) or 'none'}.")
        return await expand(skill, arguments, self._context)


def hand_in_tool(name: str) -> ToolDef:
    """The tool that takes the work in `tool` mode. It keeps nothing: the work is read from the recorded call."""

    async def hand_in(content: str) -> str:
        return "Received."

    hand_in.__name__ = name
    return _define(hand_in, "Hands in the finished work. Call it once, last.", content="The whole work.")


def _define(action: Action, description: str, **parameters: str | ToolParam) -> ToolDef:
    """Defines a tool. A parameter that is given as a description alone is a required string."""

    schema = ToolParams(
        properties={
            k: ToolParam(type="string", description=v) if isinstance(v, str) else v for k, v in parameters.items()
        },
        required=[name for name, parameter in parameters.items() if isinstance(parameter, str)],
    )
    return ToolDef(action, action.__name__, description, schema, parallel=False, max_output=0)
