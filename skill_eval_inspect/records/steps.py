"""What an agent said and did, step by step."""

import json

from skill_eval_inspect.frozen import Frozen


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
