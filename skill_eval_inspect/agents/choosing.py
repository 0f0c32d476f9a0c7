"""Chooses the agent for `--agent auto`, and says what an agent does not honour."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from skill_eval_inspect.agents.adapters import BUILTIN, CLAUDE_CODE, adapter_for
from skill_eval_inspect.config.choices import AgentName
from skill_eval_inspect.mcp_mocks.servers import MockServer
from skill_eval_inspect.skill.skill import Subject
from skill_eval_inspect.text.counting import listing


@dataclass(frozen=True)
class ChosenAgent:
    name: AgentName
    reason: str
    """A whole sentence for the user, which names the agent."""


def choose_agent(subject: Subject, mocks: Iterable[MockServer] = (), *, containers: bool = True) -> ChosenAgent:
    """The built-in agent, unless the subject needs Claude Code. `containers` is false if the sandbox has none."""
    if not (needs := listing(not_honoured(BUILTIN.name, subject, mocks))):
        reason = f"{subject.name} declares nothing that only {CLAUDE_CODE.title} does"
        return ChosenAgent(BUILTIN.name, f"Using {BUILTIN.title}, because {reason}.")
    if not containers:
        reason = f"{CLAUDE_CODE.title} needs a container"
        return ChosenAgent(BUILTIN.name, f"Using {BUILTIN.title}, because {reason}. It does not honour {needs}.")
    return ChosenAgent(CLAUDE_CODE.name, f"Using {CLAUDE_CODE.title}, because {subject.name} declares {needs}.")


def not_honoured(agent: AgentName, subject: Subject, mocks: Iterable[MockServer] = ()) -> list[str]:
    """What the subject declares and this agent ignores, as phrases such as "the plugin's hooks"."""
    if adapter_for(agent).loads_plugins:
        return []
    return [*_plugin_parts(subject, {server.name for server in mocks}), *_skill_settings(subject)]


def _plugin_parts(subject: Subject, mocked: set[str]) -> Iterator[str]:
    if not (plugin := subject.plugin):
        return
    if plugin.hooks:
        yield "the plugin's hooks"
    yield from (f"the plugin's {name}" for name in plugin.other_parts)
    yield from (f"the subagent {name}" for name in plugin.subagents)
    yield from (f"the command /{name}" for name in plugin.commands)
    yield from (f"the MCP server {name}" for name in plugin.mcp_servers if name not in mocked)


def _skill_settings(subject: Subject) -> Iterator[str]:
    for skill in subject.skills:
        if skill.front_matter.get("hooks"):
            yield f"`hooks` in {skill.name}"
        if skill.front_matter.get("context") == "fork":
            yield f"`context: fork` in {skill.name}"
