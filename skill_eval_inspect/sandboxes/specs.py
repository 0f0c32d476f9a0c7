"""What our two Inspect sandbox providers are called and how they are configured."""

from skill_eval_inspect.frozen import Frozen

CONTAINER = "skill-eval"
FOLDER = "skill-eval-folder"


class FolderSpec(Frozen):
    slots: int = 8
    """How many sandboxes may be in use at once, across all tasks."""


class ContainerSpec(FolderSpec):
    image: str
    network: bool = False
    cpus: float | None = 1
    """None sets no limit."""
    memory: int = 2 << 30
    disk: int = 4 << 30
    processes: int = 1024
