"""Puts an agent's program into an image, and its skills where it looks for them."""

import shlex
from typing import TYPE_CHECKING

from skill_eval_inspect.agents.adapters import CliAdapter, adapter_for
from skill_eval_inspect.agents.assignment import AgentInput
from skill_eval_inspect.config.settings import AgentName
from skill_eval_inspect.errors import SandboxError
from skill_eval_inspect.sandboxes.docker.images import Images

if TYPE_CHECKING:
    from skill_eval_inspect.sandboxes.workspace import Workspace


def image_with(agent: AgentName, base: str, images: Images) -> str:
    """Adds the agent's program to the image. The built-in agent needs none."""
    if not isinstance(adapter := adapter_for(agent), CliAdapter):
        return base
    return images.with_agent(base, adapter.release.requirement, adapter.release.binary)


async def link_skills(assignment: AgentInput, workspace: "Workspace") -> None:
    """A skill that is already in the prompt is not also offered."""
    names = [skill.name for skill in assignment.installed if skill not in assignment.preloaded]
    if isinstance(adapter := assignment.adapter, CliAdapter) and names:
        folder = shlex.quote(f"{workspace.home}/{adapter.skill_folder}")
        skills = shlex.join(f"{workspace.skills}/{name}" for name in names)
        if (output := await workspace.run(f"mkdir -p {folder} && ln -s {skills} {folder}", 60)).exit_code != 0:
            raise SandboxError(f"The skills could not be installed: {output.text}")
