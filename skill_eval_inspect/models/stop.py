"""The signal that ends a command early."""

from skill_eval_inspect.errors import StoppedError


class Stop:
    """Once this is set, no run starts and no model is called. What has finished is kept."""

    def __init__(self) -> None:
        self.reason: str | None = None

    def set(self, reason: str) -> None:
        """The first reason is kept, because later ones are usually its consequences."""
        self.reason = self.reason or reason

    def check(self) -> None:
        if self.reason:
            raise StoppedError(self.reason)
