"""A mocked MCP server and its tools. Each holds all that answering needs, so no file is read during a run."""

import re
from typing import Literal

from pydantic import Field, JsonValue

from skill_eval_inspect.frozen import Frozen

Arguments = dict[str, JsonValue]


def plain_name(name: str) -> str:
    """The name with `_` for each character that providers refuse in a tool's name, as Claude Code writes it."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


class Recording(Frozen):
    """An answer that a model once gave for a `type: agent` mock, as it is stored in `mocks/.replay/<server>/`."""

    input: Arguments
    output: str
    verdict: Literal["ok", "tool_error"] = "ok"
    recorded_at: str = Field("", alias="recordedAt")
    key: str | None = None
    """A hash of the mock, the call and the calls before it. Claude Code's recordings have none."""


class MockTool(Frozen):
    name: str
    body: str
    """The result, or for `type: agent` the instructions to the model that plays the server."""
    type: Literal["fixed", "agent"] = "fixed"
    expect: Arguments = Field(default_factory=dict)
    """What each argument must be, by its dotted path."""
    error: bool = False
    abort_when: str | None = None
    description: str = ""
    input_schema: Arguments = {"type": "object", "additionalProperties": True}
    files: dict[str, str] = Field(default_factory=dict)
    """The text of each file that a `{{file:...}}` in the body could name, by its path from the mock's folder."""
    recordings: tuple[Recording, ...] = ()


class MockServer(Frozen):
    name: str
    plugin: str | None = None
    """The plugin that declares this server. The server is then offered only in arms that have the plugin."""
    tools: tuple[MockTool, ...]

    @property
    def registered_name(self) -> str:
        """The name under which Claude Code would know the real server."""
        return plain_name(f"plugin_{self.plugin}_{self.name}") if self.plugin else self.name

    def tool_name(self, tool: MockTool) -> str:
        """What every agent calls the tool."""
        return f"mcp__{self.registered_name}__{tool.name}"
