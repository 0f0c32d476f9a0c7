"""Claude Code and Codex: how each gets into an image, and where it looks for skills."""

import shlex
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING

from skill_eval_inspect.agents.assignment import AgentInput
from skill_eval_inspect.config.settings import AgentName
from skill_eval_inspect.errors import PrerequisiteError, SandboxError
from skill_eval_inspect.sandboxes.docker.images import Images

if TYPE_CHECKING:
    from skill_eval_inspect.sandboxes.workspace import Workspace


@dataclass(frozen=True)
class Cli:
    wheel: str
    """Its makers' own. Pinned, because the agent's version shapes every score."""
    binary: str
    """Its path in the wheel."""
    skills: str
    """Under HOME, which keeps the skills out of the snapshot."""


CLIS: dict[AgentName, Cli] = {
    "claude-code": Cli("claude-agent-sdk==0.2.205", "claude_agent_sdk/_bundled/claude", ".claude/skills"),
    "codex": Cli("openai-codex-cli-bin==0.173.0", "codex_cli_bin/bin/codex", ".agents/skills"),
}


def image_with(agent: AgentName, base: str, images: Images) -> str:
    if not find_spec("inspect_swe"):
        raise PrerequisiteError(f"--agent {agent} needs the `agents` extra: pip install '.[agents]' in a clone.")
    return images.with_agent(base, CLIS[agent].wheel, CLIS[agent].binary)


async def link_skills(assignment: AgentInput, workspace: "Workspace") -> None:
    """A skill that is already in the prompt is not also offered."""
    names = [skill.name for skill in assignment.installed if skill not in assignment.preloaded]
    if assignment.agent in CLIS and names:
        folder = shlex.quote(f"{workspace.home}/{CLIS[assignment.agent].skills}")
        skills = shlex.join(f"{workspace.skills}/{name}" for name in names)
        if (output := await workspace.run(f"mkdir -p {folder} && ln -s {skills} {folder}", 60)).exit_code != 0:
            raise SandboxError(f"The skills could not be installed: {output.text}")
