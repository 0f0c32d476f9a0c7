"""A `SandboxConfig` in Inspect's terms: the sandbox that a run asks for, and the workspace that it finds there."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from inspect_ai.util import ComposeConfig, SandboxEnvironmentSpec, sandbox

from skill_eval_inspect.sandboxes.config import SandboxConfig
from skill_eval_inspect.sandboxes.deferred import DeferredWorkspace
from skill_eval_inspect.sandboxes.host import HostWorkspace
from skill_eval_inspect.sandboxes.isolated import IsolatedWorkspace
from skill_eval_inspect.sandboxes.layout import UID, WORKSPACE
from skill_eval_inspect.sandboxes.providers import FolderSandbox
from skill_eval_inspect.sandboxes.specs import CONTAINER, FOLDER, ContainerSpec, FolderSpec
from skill_eval_inspect.sandboxes.workspace import Workspace


def sandbox_spec(config: SandboxConfig) -> SandboxEnvironmentSpec:
    provider, limits = config.provider, config.container
    if provider == FOLDER:
        return SandboxEnvironmentSpec(FOLDER, FolderSpec(slots=config.slots))
    if config.file or limits is None:
        return SandboxEnvironmentSpec(provider, str(config.file) if config.file else None)
    return SandboxEnvironmentSpec(provider, limits if provider == CONTAINER else _compose(limits, provider))


async def open_workspace(
    config: SandboxConfig, closed: Sequence[str], held: AsyncExitStack, *, defer: bool = False
) -> Workspace:
    """Starts no container of ours. With `defer`, files alone never start one: only a command does."""
    environment = sandbox()
    if config.provider == FOLDER:
        return HostWorkspace(environment, closed, environment.as_type(FolderSandbox).folder, confined=True)
    if config.provider == "local":
        folder = Path((await environment.exec(["pwd"])).stdout.strip())
        return HostWorkspace(environment, closed, folder, confined=False)
    workspace = IsolatedWorkspace(environment, closed)
    if defer and config.provider == CONTAINER:
        return DeferredWorkspace(FolderSandbox(FolderSpec(), held), workspace)
    return workspace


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
