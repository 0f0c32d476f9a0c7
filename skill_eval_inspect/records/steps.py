"""The record of a run: what was said and what was called, one step after another."""

import json
import shlex
from typing import Literal, NamedTuple

from pydantic import Field

from skill_eval_inspect.frozen import Frozen


class Passage(NamedTuple):
    """The place in a tool's result where a skill's own Markdown stands."""

    start: int
    end: int
    file: str
    """The skill's name and the file's path within it, such as `xlsx/references/style.md`."""


class Step(Frozen):
    """One message, or one call with its result. Steps are numbered from 1, in the order of `Snapshot.steps`."""

    kind: Literal["user", "agent", "call", "mock"]
    """A message from the user or the agent, a tool call, or a call to a mocked program or MCP tool."""
    turn: int = 1
    """1 for the task, and one more for each later message from the user. 0 is history that the case supplied."""
    subagent: str | None = None
    """The name of the subagent that took this step, or None for the main agent."""
    text: str = ""
    """What a message says."""
    tool: str = ""
    """The built-in agent's name for the tool, whichever agent ran; or the name of an MCP tool or mocked program."""
    own_name: str = ""
    """The name by which the agent called the tool, if that is another."""
    input: str = ""
    """The arguments as a JSON object; for a mocked program, its command line."""
    output: str = ""
    """The whole result, as the agent got it."""
    failed: bool = False
    passages: tuple[Passage, ...] = ()
    """The parts of `output` that are a skill's own text, in order."""
    call_id: str = Field("", exclude=True)
    """The model's id for the call. It is not stored."""

    @property
    def is_call(self) -> bool:
        return self.kind in ("call", "mock")

    @property
    def is_mocked_program(self) -> bool:
        """Such a step follows the shell call that ran the program."""
        return self.kind == "mock" and not self.tool.startswith("mcp__")

    @property
    def result(self) -> str:
        """The output as checks and the grader read it, with a marker in place of each passage of a skill."""
        parts, position = [], 0
        for passage in self.passages:
            parts += [self.output[position : passage.start], f"[text of the skill's file {passage.file}]"]
            position = passage.end
        return "".join([*parts, self.output[position:]])

    @property
    def arguments(self) -> dict[str, object]:
        """The call's arguments by name. A mocked program has none."""
        try:
            arguments = json.loads(self.input)
        except (ValueError, RecursionError):
            return {}
        return arguments if isinstance(arguments, dict) else {}

    def argument(self, *names: str) -> str:
        """The first of these arguments that the call has, as text. Agents differ in what they name them."""
        arguments = self.arguments
        value = next((arguments[name] for name in names if name in arguments), "")
        return shlex.join(map(str, value)) if isinstance(value, list) else str(value)

    @property
    def command(self) -> str:
        """The script of a shell call, and "" for any other step."""
        return self.argument("command", "cmd") if (self.kind, self.tool) == ("call", "bash") else ""

    @property
    def path(self) -> str:
        """The path that a file tool was given, and "" for any other step."""
        return self.argument("path", "file_path", "filePath") if self.tool.endswith(("_file", "_files")) else ""

    @property
    def loaded_skill(self) -> str:
        """The name of the skill that a successful call of the skill tool loaded, and "" for any other step."""
        if (self.kind, self.tool) != ("call", "skill") or self.failed:
            return ""
        return self.argument("skill", "name").lstrip("/").rpartition(":")[2]

    @property
    def readable_input(self) -> str:
        """The whole input, with each text as it was written and not escaped as JSON."""
        arguments = self.arguments
        if not arguments or not self.input.startswith("{"):
            return self.input
        if self.command and len(arguments) == 1:
            return self.command
        return "\n".join(
            f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
            for name, value in arguments.items()
        )
