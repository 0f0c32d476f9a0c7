"""A `SandboxConfig` in Inspect's terms: the sandbox that a run asks for, and the workspace that it finds there."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from inspect_ai.util import ComposeConfig, SandboxEnvironmentSpec, sandbox, suspend_working_limit

from skill_eval_inspect.sandboxes.config import SandboxConfig
from skill_eval_inspect.sandboxes.deferred import DeferredWorkspace
from skill_eval_inspect.sandboxes.docker.workspace import ContainerWorkspace
from skill_eval_inspect.sandboxes.host import HostWorkspace
from skill_eval_inspect.sandboxes.isolated import IsolatedWorkspace
from skill_eval_inspect.sandboxes.kubernetes.pods import release_config, require_closed_network
from skill_eval_inspect.sandboxes.layout import HOME, SKILLS, UID, WORKSPACE
from skill_eval_inspect.sandboxes.providers import FolderSandbox
from skill_eval_inspect.sandboxes.specs import CONTAINER, FOLDER, KUBERNETES, ContainerSpec, FolderSpec
from skill_eval_inspect.sandboxes.workspace import Workspace


def sandbox_spec(config: SandboxConfig) -> SandboxEnvironmentSpec:
    provider, limits = config.provider, config.container
    if provider == FOLDER:
        return SandboxEnvironmentSpec(FOLDER, FolderSpec(slots=config.slots))
    if config.file or limits is None:
        return SandboxEnvironmentSpec(provider, str(config.file) if config.file else None)
    if provider == KUBERNETES:
        return SandboxEnvironmentSpec(provider, release_config(limits))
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
        # Inspect removes the folder with Python's own `rmtree`, which fails on a very deep tree.
        ours = [f"{folder}{path}" for path in (WORKSPACE, SKILLS, HOME)]
        held.push_async_callback(environment.exec, ["rm", "-rf", *ours])
        return HostWorkspace(environment, closed, folder, confined=False)
    if config.provider == CONTAINER:
        workspace = ContainerWorkspace(environment, closed)
        return DeferredWorkspace(FolderSandbox(FolderSpec(), held), workspace) if defer else workspace
    if config.provider == KUBERNETES and not config.file and config.container and not config.container.network:
        with suspend_working_limit():
            await require_closed_network(environment)
    return IsolatedWorkspace(environment, closed)


def _compose(limits: ContainerSpec, provider: str) -> ComposeConfig:
    """As much of our confinement as a compose file can say."""
    service: dict[str, object] = {
        "image": limits.image,
        "command": "tail -f /dev/null",
        "user": f"{UID}:{UID}",
        "working_dir": WORKSPACE,
        "mem_limit": f"{limits.memory >> 20}m",
        "security_opt": ["no-new-privileges"],
    }
    if limits.cpus:
        service["cpus"] = limits.cpus
    if not limits.network:
        service["network_mode"] = "none"
    if provider == "docker":
        service |= {"init": True, "x-local": True, "cap_drop": ["ALL"]}
    return ComposeConfig.model_validate({"services": {"default": service}})
