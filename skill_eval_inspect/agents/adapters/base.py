"""What the rest of the package needs to know about an agent."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from skill_eval_inspect.config.choices import AgentName, Delivery

if TYPE_CHECKING:
    from skill_eval_inspect.skill.skill import Skill


class AgentAdapter:
    """The facts about one agent, and its rules for skills."""

    name: ClassVar[AgentName]
    title: ClassVar[str]
    """Its name in a sentence."""
    is_cli: ClassVar[bool] = False
    """Whether it is a program that runs in the container, with its own prompt and tools."""
    loads_plugins: ClassVar[bool] = False
    """Whether it runs a plugin's hooks, subagents, commands and MCP servers. If not, it gets the skills alone."""
    default_delivery: ClassVar[Delivery]
    memory: ClassVar[int]
    """The bytes that one run is expected to use, which sets how many run at once: the agent's measured peak,
    and 256 MiB for its commands."""
    prompt_tokens: ClassVar[int]
    """The size of its own system prompt and tools, for estimates."""
    tool_names: ClassVar[Mapping[str, str]] = {}
    """Our name for each of its tools that has one, by its own name."""
    argument_names: ClassVar[Mapping[str, str]] = {}
    """Its name for each argument of our tools, where that differs."""

    def model_may_load(self, skill: "Skill") -> bool:
        """Whether the agent offers the skill to its model. If not, only the user can invoke it."""
        return skill.model_invocable

    def invocation(self, prompt: str, skill: str, *, bare: bool) -> str | None:
        """The arguments with which the prompt invokes the skill, or None if it does not invoke it.

        `/name` at the start takes the rest of the prompt as arguments. Later in the prompt it counts too, without
        arguments, unless the prompt is `bare`: given exactly as a user would type it to the agent.
        """
        invoked = re.search(rf"(?<![^\s`'\"(])/(?:[\w-]+:)?{re.escape(skill)}(?![\w/-]|\.\w)", prompt)
        if invoked and not prompt[: invoked.start()].strip():
            return prompt[invoked.end() :].strip()
        return "" if invoked and not bare else None


@dataclass(frozen=True)
class Release:
    """The package in which an agent's makers publish it. It is pinned, because the version shapes every score."""

    manager: Literal["pip", "npm"]
    requirement: str
    binary: str
    """The program's path in the folder that the package is installed into."""


@dataclass(frozen=True, kw_only=True)
class Launch:
    """What an adapter is given to start its CLI for one turn."""

    prompt: str
    system: str
    """To add to the CLI's own system prompt. Often empty."""
    model: str
    """Inspect's name for it, with the provider: "anthropic/claude-haiku-5-5"."""
    effort: str | None
    url: str
    """The relay, which takes any key, in place of the provider's address. It has no `/v1`."""
    mcp_urls: Mapping[str, str]
    """The MCP servers that run on the host, by name. They speak streamable HTTP."""
    home: str
    session: str
    """A UUID that is the same in every turn of the run."""
    first_turn: bool
    thread: str | None = None
    """The main agent's `Speaker.thread` in the turns before."""
    withheld_tools: Sequence[str]
    """Those of our tools that `tools` leaves out."""
    disallowed_tools: Sequence[str]
    """Names and rules such as `bash(rm:*)`. A tool is under our name for it, unless the case used this CLI's own."""
    command_seconds: int
    plugin_root: str | None = None
    """Set only if the adapter `loads_plugins`."""
    mocked_servers: Sequence[str] = ()
    """The plugin's MCP servers that mocks replace, as `plugin:PLUGIN:SERVER`."""
    history: str | None = None
    """A Claude Code transcript to continue. Set only in the first turn, and if the adapter `resumes_transcripts`."""

    @property
    def model_id(self) -> str:
        return self.model.rpartition("/")[2]


@dataclass(frozen=True)
class CliCommand:
    argv: Sequence[str]
    stdin: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    """Text to write before it starts, by absolute path."""
    output_file: str | None = None
    """Takes its standard output, if that can be longer than a sandbox returns."""


@dataclass(frozen=True)
class ToolResult:
    text: str
    failed: bool


@dataclass(frozen=True)
class TurnReport:
    """What a CLI printed about one turn."""

    answer: str
    results: Mapping[str, ToolResult] = field(default_factory=dict)
    """By the id of the call. No model call carries the last result of an agent that was stopped."""
    plugin_refusal: str | None = None
    """Why it did not load the plugin at all."""
    plugin_faults: Sequence[str] = ()
    """The parts of the plugin that did not work, as phrases."""


@dataclass(frozen=True)
class Speaker:
    """The agent or subagent that made a model call."""

    thread: str
    """The same in all its calls of one turn, and different from every other speaker's."""
    subagent: str | None = None
    """The subagent's name; None for the main agent."""


class CliAdapter(AgentAdapter, ABC):
    """An agent that is a program in the container, whose model calls are relayed to the host."""

    is_cli = True
    default_delivery = "discover"
    release: ClassVar[Release]
    skill_folder: ClassVar[str]
    """Where it looks for skills, relative to HOME."""
    resumes_transcripts: ClassVar[bool] = False
    """Whether it can continue a case's history. If not, the history is quoted in the prompt."""

    @abstractmethod
    def command(self, launch: Launch) -> CliCommand:
        """How to run one turn without a terminal."""

    def report(self, printed: str, launch: Launch) -> TurnReport:
        """Reads the standard output of that command."""
        return TurnReport(printed.strip())

    @abstractmethod
    def speaker(self, headers: Mapping[str, str], body: Mapping[str, Any]) -> Speaker | None:
        """Whose model call this is. None for one that the CLI makes for itself, such as to name the session."""

    def expands(self, prompt: str, skill: str) -> bool:
        """Whether the CLI itself loads the skill that this prompt invokes. If not, we add the skill to the prompt."""
        return self.invocation(prompt, skill, bare=True) is not None

    def mcp_name(self, server: str, tool: str, launch: Launch) -> str:
        """The name under which its model calls a tool of an MCP server."""
        return f"mcp__{server}__{tool}"

    def runs_commands(self, tool: str) -> bool:
        return self.tool_names.get(tool) == "bash"

    def timed_out(self, result: str) -> bool:
        """Whether this result of its shell tool says that the command reached its time limit."""
        return False

    def denied_tools(self, launch: Launch) -> list[str]:
        """The rules for the tools that the case withholds or disallows, in the agent's own names."""
        denied = []
        for rule in (*launch.withheld_tools, *launch.disallowed_tools):
            name, bracket, rest = rule.partition("(")
            own = [theirs for theirs, ours in self.tool_names.items() if ours == name]
            denied += [theirs + bracket + rest for theirs in own or [name]]
        return denied
