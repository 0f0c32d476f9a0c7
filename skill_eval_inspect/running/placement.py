"""A site in Inspect's terms: the sandbox that a run asks for, and the workspace that it finds there."""

from collections.abc import Sequence
from pathlib import Path

from inspect_ai.util import ComposeConfig, SandboxEnvironmentSpec, sandbox

from skill_eval_inspect.running.site import Site
from skill_eval_inspect.sandboxes.host import HostWorkspace
from skill_eval_inspect.sandboxes.isolated import IsolatedWorkspace
from skill_eval_inspect.sandboxes.layout import UID, WORKSPACE
from skill_eval_inspect.sandboxes.providers import FolderSandbox
from skill_eval_inspect.sandboxes.specs import CONTAINER, FOLDER, ContainerSpec, FolderSpec
from skill_eval_inspect.sandboxes.workspace import Workspace


def sandbox_spec(site: Site, limits: ContainerSpec | None) -> SandboxEnvironmentSpec:
    if site.provider == FOLDER:
        return SandboxEnvironmentSpec(FOLDER, FolderSpec(slots=site.slots))
    if site.file or limits is None:
        return SandboxEnvironmentSpec(site.provider, str(site.file) if site.file else None)
    return SandboxEnvironmentSpec(
        site.provider, limits if site.provider == CONTAINER else _compose(limits, site.provider)
    )


async def open_workspace(site: Site, closed: Sequence[str]) -> Workspace:
    """Starts no container of ours."""
    environment = sandbox()
    if site.provider == FOLDER:
        return HostWorkspace(environment, closed, environment.as_type(FolderSandbox).folder, confined=True)
    if site.provider == "local":
        return HostWorkspace(
            environment, closed, Path((await environment.exec(["pwd"])).stdout.strip()), confined=False
        )
    return IsolatedWorkspace(environment, closed)


def _compose(limits: ContainerSpec, provider: str) -> ComposeConfig:
    """As much of our confinement as a compose file can say."""
    service = {
        "image": limits.image,
        "command": "tail -f /dev/null",
        "user": f"{UID}:{UID}",
        "working_dir": WORKSPACE,
        "mem_limit": f"{limits.memory >> 20}m",
        "cpus": limits.cpus,
        "security_opt": ["no-new-privileges"],
    }
    service |= {} if limits.network else {"network_mode": "none"}
    service |= {"init": True, "x-local": True, "cap_drop": ["ALL"]} if provider == "docker" else {}
    return ComposeConfig.model_validate({"services": {"default": service}})
