"""The settings of one skill, from `skill-eval.toml` or `pyproject.toml`."""

from pathlib import Path
from typing import Literal

from pydantic import ByteSize, ConfigDict, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from skill_eval_inspect.config.choices import AgentChoice, Delivery
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.gates import Gates

CONFIG_FILE = "skill-eval.toml"

ToolName = Literal["bash", "read_file", "write_file", "edit_file", "list_files"]


class Section(Frozen):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)


class Artifact(Section):
    mode: Literal["files", "final_message", "tool"] = "files"
    """What is graded: the answer and the files changed, the answer alone, or what the agent hands to a tool."""
    tool_name: str = Field("write_report", pattern=r"^[a-zA-Z][\w-]{0,63}$")
    """The tool through which the agent hands in its work, in `tool` mode."""
    filename: str = Field("response.md", pattern=r"^\w[\w. -]*$")
    """The name under which the answer is saved in `outputs/`."""


class Models(Section):
    small: str | None = None
    """The model of `iterate`."""
    large: str | None = None
    """The model of `validate` and `run`."""
    grader: str | None = None
    """The grader's model; the agent's by default."""


class Agent(Section):
    name: AgentChoice = "auto"
    """`auto` is the built-in agent, or Claude Code where the skill or plugin needs it."""
    delivery: Delivery | None = None
    """How the skill reaches the agent: `loaded` for the built-in agent and `discover` for the others by default."""
    tools: tuple[ToolName, ...] = ("bash", "read_file", "write_file", "edit_file", "list_files")
    """The built-in agent's tools, the same in both arms."""
    with_skill_system: str | None = None
    """Replaces the system prompt of an arm that has the skill. `{skill}` stands for the skill."""
    baseline_system: str | None = None
    """Replaces the system prompt of the arm without the skill."""


class Packages(Section):
    apt: tuple[str, ...] = ()
    pip: tuple[str, ...] = ()
    npm: tuple[str, ...] = ()


class Sandbox(Section):
    image: str | None = None
    """Any Linux image that has a shell."""
    dockerfile: Path | None = None
    """Built with its own folder as the context, without the skill, the suite and any keys."""
    packages: Packages = Packages()
    """Installed on top of the image, for both arms."""
    skill_setup: tuple[str, ...] = ()
    """Commands that install the skill's own dependencies, run once in its folder, for its arm alone.

    If this is not set, a run offers to install what the skill declares. An empty list installs nothing.
    """
    cpus: PositiveFloat | None = None
    """Cores for each container: 2 by default, or all of a smaller machine's."""
    memory: ByteSize | None = None
    """Memory for each container, such as "4GiB": 2 GiB by default. When set, that much is reserved for each."""
    disk: ByteSize = ByteSize(4 << 30)
    """What each run may write, on top of its fixtures."""


class Limits(Section):
    turns: PositiveInt = 60
    """Model calls in one run."""
    seconds: PositiveInt = 900
    """Working time of one run, without the time spent waiting in a queue, on a rate limit or for a core."""
    tokens: PositiveInt = 3_000_000
    """Tokens in one run, cached ones included."""
    command_seconds: PositiveInt = 120
    """Time for one shell command, `setup` command or `command` check, without the wait for a core."""


class Price(Section):
    """Dollars per million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cache_read: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None


class Settings(Section):
    """The `[skill_eval]` table. Paths are relative to the skill folder."""

    skill_file: Path = Path("SKILL.md")
    suite: Path | None = None
    """The suite's file or folder; found under `evals/` by default. `{name}` stands for the skill's name."""
    triggers: Path | None = None
    """The file of trigger queries; found under `evals/` by default. `{name}` stands for the skill's name."""
    file_root: Path = Path()
    """The folder in which a case's `files` are looked for first."""
    workspace: Path = Path("evals/workspace")
    """Where results go."""
    keep_iterations: PositiveInt = 3
    """How many iterations stay live; older ones are archived."""
    companions: tuple[Path, ...] = ()
    """Sibling skills that this one needs, by name or path, staged beside it."""
    exclude: tuple[str, ...] = ()
    """More globs to keep out of the staged skill."""
    artifact: Artifact = Artifact()
    models: Models = Models()
    agent: Agent = Agent()
    sandbox: Sandbox = Sandbox()
    limits: Limits = Limits()
    pricing: dict[str, Price] = Field(default_factory=dict)
    gates: Gates = Gates()


class Config(Settings):
    """Settings bound to one skill folder, with every path absolute."""

    folder: Path
    """The skill's folder, or the plugin's root."""
    repository: Path
    """No path from a file may leave this: the git work tree, or the skill folder where there is none."""
    source: Path | None = None
    """The file that the settings came from."""
    has_file_root: bool = False
    """Whether `file_root` was set, so that a path found under it needs no other root looked at."""
    suite_sought: Path | None = None
    """Where a shared config's `suite` says that this skill's suite is, if there is none there."""
