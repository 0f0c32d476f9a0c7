"""Where one arm's runs happen: the provider, the image and the limits."""

from dataclasses import dataclass
from pathlib import Path

from skill_eval_inspect.sandboxes.specs import CONTAINER, FOLDER, ContainerSpec


@dataclass(frozen=True)
class SandboxConfig:
    provider: str
    """The name of an Inspect sandbox provider."""
    slots: int
    """How many sandboxes may be in use at once."""
    container: ContainerSpec | None = None
    """The image and limits. The same for every case, so that any run can take a container that was started early."""
    file: Path | None = None
    """Another provider's own configuration."""
    staged_bytes: int = 0
    """The part of the container's disk that is set aside for fixtures and skills."""

    @property
    def image(self) -> str | None:
        return (self.container.image or None) if self.container else None

    @property
    def has_shell(self) -> bool:
        return self.provider != FOLDER

    @property
    def identity(self) -> object:
        """What can change a run's result. How many run at once cannot."""
        container = self.container
        limits = container and container.model_copy(update={"slots": 1, "disk": container.disk - self.staged_bytes})
        return self.provider, limits, self.file and self.file.read_bytes()

    @property
    def max_sandboxes(self) -> int | None:
        """Our providers queue by themselves, without the second that Inspect's limiter sleeps before each run."""
        return None if self.provider in (CONTAINER, FOLDER) else self.slots
