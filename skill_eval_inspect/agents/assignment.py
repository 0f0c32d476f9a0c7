"""All that an agent is given. It holds no assertion and no expected output, so none can reach the agent."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from skill_eval_inspect.agents.adapters import AgentAdapter, adapter_for
from skill_eval_inspect.config.choices import AgentName, Delivery
from skill_eval_inspect.config.settings import Artifact, ToolName
from skill_eval_inspect.mcp_mocks.servers import MockServer
from skill_eval_inspect.prompts import Prompts
from skill_eval_inspect.skill.skill import Skill
from skill_eval_inspect.suite.cases import History, SimulatedUser

if TYPE_CHECKING:
    from skill_eval_inspect.mcp_mocks.answering import MockResponder
    from skill_eval_inspect.models.calls import Generate
    from skill_eval_inspect.sandboxes.workspace import Workspace

PROMPTS = Prompts(__package__)

PLUGIN_FOLDER = ".plugin"
"""Where a plugin under test is staged whole, inside the sandbox's folder of skills."""


@dataclass(frozen=True, kw_only=True)
class AgentInput:
    agent: AgentName
    prompt: str
    delivery: Delivery
    skills: tuple[Skill, ...] = ()
    """The skills under test. The baseline has none."""
    others: tuple[Skill, ...] = ()
    """Other skills that are installed. They are offered to the model, and never put in the prompt."""
    tools: tuple[ToolName, ...]
    skill_tool: bool
    """Whether the built-in agent has the `skill` tool, which is the same in both arms."""
    registry_tools: tuple[str, ...] = ()
    """The names from `--tool`."""
    artifact: Artifact = field(default_factory=Artifact)
    system: str | None = None
    """Replaces our system prompt."""
    case_system: str | None = None
    """Added to the system prompt."""
    fixtures: tuple[str, ...] = ()
    inline: Mapping[str, str] = field(default_factory=dict)
    """The text of the fixtures that go into the prompt itself."""
    history: History | None = None
    turns: tuple[str, ...] = ()
    user: SimulatedUser | None = None
    command_seconds: int
    max_turns: int = 60
    effort: str | None = None
    disallowed_tools: tuple[str, ...] = ()
    has_mocks: bool = False
    """Whether the case mocks any program."""
    mcp_servers: tuple[MockServer, ...] = ()
    """The mocked servers of this arm."""
    plugin: str | None = None
    """The name of the plugin under test, if this arm has it."""
    has_plugin_files: bool = False
    """Whether `PLUGIN_FOLDER` is staged. It also is for a skill that uses files of the plugin around it."""
    bare: bool = False
    """Whether the prompt goes to the agent exactly as a user would type it, as a trigger query does."""

    def arguments_for(self, skill: Skill, message: str | None = None) -> str | None:
        """The arguments with which the prompt, or a later message, invokes the skill. None if it does not."""
        return self.adapter.invocation(message or self.prompt, skill.name, bare=self.bare)

    @property
    def adapter(self) -> AgentAdapter:
        return adapter_for(self.agent)

    @property
    def installed(self) -> tuple[Skill, ...]:
        return (*self.skills, *self.others)

    @property
    def preloaded(self) -> tuple[Skill, ...]:
        """The skills whose text is in the system prompt."""
        return self.skills if self.delivery in ("loaded", "agents-md") else ()

    @property
    def loads_plugin(self) -> bool:
        return self.plugin is not None and self.adapter.loads_plugins

    @property
    def offered(self) -> list[Skill]:
        """The skills that the built-in agent may load. They are sorted by name, so that the order favours none."""
        waiting = (skill for skill in self.installed if skill not in self.preloaded and skill.model_invocable)
        return sorted(waiting, key=lambda skill: skill.name)


@dataclass(frozen=True)
class AgentContext:
    """What an agent works with in one run: its input, its workspace, and the way to call models."""

    assignment: AgentInput
    workspace: "Workspace"
    ready: Callable[[], Awaitable[None]]
    """Returns once the files are staged. Await it before touching the workspace."""
    generate: "Generate"
    plugin_faults: list[str] = field(default_factory=list)
    """Filled as the run goes, with the parts of the plugin that did not work."""

    @cached_property
    def mcp_mocks(self) -> "MockResponder":
        """Answers the mocked MCP servers. After the run it has their calls, and whether one aborted the run."""
        from skill_eval_inspect.mcp_mocks.answering import MockResponder

        return MockResponder(self.assignment.mcp_servers, self.generate, self.assignment.max_turns)

    @property
    def plugin_root(self) -> str:
        return f"{self.workspace.skills}/{PLUGIN_FOLDER}"
