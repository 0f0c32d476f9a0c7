"""An arm is one way of doing the cases: with these skills, this agent and this model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from skill_eval_inspect.agents.adapters import adapter_for
from skill_eval_inspect.agents.assignment import PLUGIN_FOLDER
from skill_eval_inspect.agents.choosing import choose_agent
from skill_eval_inspect.config.choices import AgentName, Delivery, Effort
from skill_eval_inspect.config.options import AgentOptions
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.mcp_mocks.servers import MockServer
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.plan.inputs import Inputs
from skill_eval_inspect.records.ids import WITH_SKILL, ArmName
from skill_eval_inspect.records.snapshot import Tree
from skill_eval_inspect.skill.plugin import Plugin
from skill_eval_inspect.skill.skill import Skill, Subject
from skill_eval_inspect.suite.cases import Case, Suite
from skill_eval_inspect.suite.staged import plugin_files, staged_files


@dataclass(frozen=True, kw_only=True)
class Arm:
    name: ArmName
    agent: AgentName
    model: str
    delivery: Delivery
    effort: Effort | None = None
    subject: Subject | None = None
    """The skills or the plugin that the arm has, if any."""
    files: Tree = field(default_factory=dict)
    """Their files, by their path under the sandbox's skills folder."""

    @property
    def skills(self) -> tuple[Skill, ...]:
        return self.subject.skills if self.subject else ()

    @property
    def companions(self) -> tuple[Skill, ...]:
        return self.subject.companions if self.subject else ()

    @property
    def plugin(self) -> Plugin | None:
        return self.subject.plugin if self.subject else None

    @property
    def has_plugin_files(self) -> bool:
        return any(path.startswith(f"{PLUGIN_FOLDER}/") for path in self.files)

    def holding(self, name: ArmName, subject: Subject | None, files: Tree) -> "Arm":
        """The same agent and model, with other skills or none."""
        return replace(self, name=name, subject=subject, files=files)


def agent_for(
    config: Config, subject: Subject, cases: Sequence[Case], options: AgentOptions, observer: Observer
) -> AgentName:
    """The agent that was asked for. For `auto`, it says which one it chose and why."""
    if (asked := options.agent or config.agent.name) != "auto":
        return asked
    chosen = choose_agent(subject, mcp_servers(cases), containers=options.sandbox not in ("folder", "local"))
    observer.say(chosen.reason)
    return chosen.name


def mcp_servers(cases: Sequence[Case]) -> list[MockServer]:
    return [server for case in cases for server in case.mcp_servers]


def treated_arm(
    config: Config,
    subject: Subject,
    files: Tree,
    agent: AgentName,
    model: str,
    effort: Effort | None,
    delivery: Delivery | None,
) -> Arm:
    """The arm that has the skill as it is now."""
    delivery = delivery or config.agent.delivery or adapter_for(agent).default_delivery
    return Arm(
        name=WITH_SKILL, agent=agent, model=model, delivery=delivery, effort=effort, subject=subject, files=files
    )


def skill_files(config: Config, subject: Subject, suite: Suite | None, inputs: Inputs) -> Tree:
    """The files of the subject's skills, companions and plugin that go into a sandbox."""
    files: Tree = {}
    for skill in (*subject.skills, *subject.companions):
        files |= inputs.tree(staged_files(config, skill, suite), f"{skill.name}/")
        # Agents look for this name, whatever the author calls the file.
        files[f"{skill.name}/SKILL.md"] = files.pop(f"{skill.name}/{skill.file.name}")
    uses_plugin_root = any("CLAUDE_PLUGIN_ROOT" in skill.body for skill in subject.skills)
    if plugin := subject.plugin or (subject.enclosing_plugin if uses_plugin_root else None):
        files |= inputs.tree(plugin_files(config, plugin, suite), f"{PLUGIN_FOLDER}/")
    return files
