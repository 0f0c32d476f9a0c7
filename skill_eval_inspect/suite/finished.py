"""What a check can see of a finished run."""

import json
from collections.abc import Sequence
from typing import Literal, Protocol

from skill_eval_inspect.frozen import Frozen

Change = Literal["created", "changed", "deleted"]


class ToolCall(Frozen):
    tool: str
    """The built-in agent's name for the tool, whichever agent ran; or the name of a mocked executable."""
    input: str
    """The arguments as a JSON object; for a mocked executable, its command line."""
    output: str = ""
    failed: bool = False

    def argument(self, *names: str) -> str:
        """The first of these arguments that the call has, as plain text. Agents name them differently."""
        arguments = json.loads(self.input) if self.input.startswith('{"') else {}
        value = next((arguments[name] for name in names if name in arguments), "")
        return " ".join(map(str, value)) if isinstance(value, list) else str(value)

    @property
    def command(self) -> str:
        return self.argument("command", "cmd") if self.tool == "bash" else ""

    @property
    def path(self) -> str:
        return self.argument("path", "file_path") if self.tool.endswith(("_file", "_files")) else ""


class FinishedRun(Protocol):
    """Paths are relative to the workspace and use forward slashes."""

    @property
    def answer(self) -> str: ...

    @property
    def tool_calls(self) -> Sequence[ToolCall]: ...

    @property
    def paths(self) -> Sequence[str]:
        """Every file that is there at the end, sorted."""

    @property
    def empty_folders(self) -> Sequence[str]: ...

    @property
    def changes(self) -> dict[str, Change]:
        """How the workspace differs from what the agent was given."""

    def digest(self, path: str) -> str | None:
        """The SHA-256 of a file's content; None for a link or a file too large to keep."""

    def read(self, path: str) -> bytes | None:
        """A file's content; None for a link, a missing file or one too large to read."""
