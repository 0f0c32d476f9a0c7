"""Collects what is wrong while reading goes on, so that one pass names every fault."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.documents import Fields, snake_case
from skill_eval_inspect.reading.problems import Problem
from skill_eval_inspect.text.quoting import printable, quoted
from skill_eval_inspect.text.suggestions import nearest

_MOST_REFUSALS_SHOWN = 10
_MOVE_IT = 'If it should be checked, move it to "assertions".'


def error(message: str) -> Problem:
    return Problem(level="error", message=message)


def warning(message: str) -> Problem:
    return Problem(level="warning", message=message)


class Notes:
    """The problems of one thing that is being read: a suite, one of its cases, or a file of queries."""

    def __init__(self) -> None:
        self.refusals: list[str] = []
        """The faults that keep that thing from running."""
        self._problems: list[Problem] = []

    def warn(self, message: str) -> None:
        self._problems.append(warning(message))

    def error(self, message: str) -> None:
        """Records a fault that fails `lint` and does not stop a run."""
        self._problems.append(error(message))

    @contextmanager
    def refusing(self) -> Iterator[None]:
        """Records bad input inside the block as a refusal, and goes on after the block."""
        try:
            yield
        except InputError as fault:
            self.refusals.append(str(fault))
        except OSError as fault:
            self.refusals.append(f"{printable(str(fault.filename))}: cannot be read: {fault.strerror}.")

    def unused(self, fields: Fields, ignoring: Sequence[str] = (), advice: str = _MOVE_IT) -> None:
        """Warns of each key that no reader asked for."""
        absent = fields.asked - {snake_case(key) for key in fields.node.value}
        for node in fields.unused(ignoring):
            key = str(node.path[-1])
            meant = nearest(snake_case(key), absent, 0.9)
            fix = f"Did you mean {quoted(meant)}?" if meant else advice
            said = f"the key {quoted(key)} is not used. {fix}".rstrip()
            self._problems.append(Problem(level="warning", message=f"{node.where}: {said}", kind=said))

    def raise_refusals(self) -> None:
        if self.refusals:
            more = len(self.refusals) - _MOST_REFUSALS_SHOWN
            rest = [f"And {more} more, which `skill-eval lint` lists."] if more > 0 else []
            raise InputError("\n".join(self.refusals[:_MOST_REFUSALS_SHOWN] + rest))

    @property
    def problems(self) -> tuple[Problem, ...]:
        return tuple(dict.fromkeys([*map(error, self.refusals), *self._problems]))
