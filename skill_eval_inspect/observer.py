"""How a caller follows a command. The library itself prints nothing."""

from collections.abc import Sequence

from skill_eval_inspect.reading.problems import Problem


class Observer:
    """Override what you want to hear of."""

    def say(self, message: str) -> None:
        """Something to know, such as the plan or an image being built."""

    def warn(self, message: str) -> None:
        pass

    def problems(self, problems: Sequence[Problem]) -> None:
        """What `lint` finds, before anything runs."""

    def agrees_to_build(self, request: str) -> bool:
        return False

    def started(self, total: int) -> None:
        """This many runs or probes are about to be made."""

    def finished(self, label: str, outcome: str, spent: float) -> None:
        """One is done, and the command has spent this many dollars so far."""
