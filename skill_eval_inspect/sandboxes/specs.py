"""The names of Inspect sandbox providers, and the settings of our two."""

from skill_eval_inspect.frozen import Frozen

CONTAINER = "skill-eval"
FOLDER = "skill-eval-folder"
KUBERNETES = "k8s"

DEFAULT_CPUS = 2
DEFAULT_MEMORY = 2 << 30


class FolderSpec(Frozen):
    slots: int = 8
    """How many sandboxes may be in use at once, across all tasks."""


class ContainerSpec(FolderSpec):
    image: str
    network: bool = False
    hosts: tuple[str, ...] = ()
    """Each HOST[:PORT] that it may reach through the proxy."""
    cpus: float | None = 1
    """None sets no limit."""
    memory: int = DEFAULT_MEMORY
    disk: int = 4 << 30
    processes: int = 1024
