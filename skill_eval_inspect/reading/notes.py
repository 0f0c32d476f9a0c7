"""Collects what is wrong while reading goes on, so that one pass names every fault."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.documents import Fields, Node, snake_case
from skill_eval_inspect.reading.problems import Problem
from skill_eval_inspect.text.counting import counted
from skill_eval_inspect.text.quoting import printable, quoted
from skill_eval_inspect.text.suggestions import nearest

_MOST_REFUSALS_SHOWN = 10
_MOVE_IT = 'If it should be checked, move it to "assertions".'


def error(message: str) -> Problem:
    return Problem(level="error", message=message)


def warning(message: str) -> Problem:
    return Problem(level="warning", message=message)


class Notes:
    def __init__(self) -> None:
        self.refusals: list[str] = []
        """Faults after which nothing may run."""
        self._problems: list[Problem] = []
        self._unused: dict[tuple[str, str], list[Node]] = {}

    def warn(self, message: str) -> None:
        self._problems.append(warning(message))

    def error(self, message: str) -> None:
        self._problems.append(error(message))

    @contextmanager
    def refusing(self) -> Iterator[None]:
        """Gives up on the block alone when its input is bad."""
        try:
            yield
        except InputError as fault:
            self.refusals.append(str(fault))
        except OSError as fault:
            self.refusals.append(f"{printable(str(fault.filename))}: cannot be read: {fault.strerror}.")

    def unused(self, fields: Fields, ignoring: Sequence[str] = (), advice: str = _MOVE_IT) -> None:
        absent = fields.asked - {snake_case(key) for key in fields.node.value}
        for node in fields.unused(ignoring):
            key = str(node.path[-1])
            meant = nearest(snake_case(key), absent, 0.9)
            self._unused.setdefault((key, f"Did you mean {quoted(meant)}?" if meant else advice), []).append(node)

    def raise_refusals(self) -> None:
        if self.refusals:
            more = len(self.refusals) - _MOST_REFUSALS_SHOWN
            rest = [f"And {more} more, which `skill-eval lint` lists."] if more > 0 else []
            raise InputError("\n".join(self.refusals[:_MOST_REFUSALS_SHOWN] + rest))

    @property
    def problems(self) -> tuple[Problem, ...]:
        found = [*map(error, self.refusals), *self._problems]
        for (key, fix), nodes in self._unused.items():
            times = f", here or in {counted(len(nodes) - 1, 'more place')}" if len(nodes) > 1 else ""
            message = f"{nodes[0].where}: the key {quoted(key)} is not used{times}. {fix}".rstrip()
            found.append(warning(message))
        return tuple(dict.fromkeys(found))
