"""The parts that findings' messages are built from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from skill_eval_inspect.records.benchmark import Run
from skill_eval_inspect.records.ids import CaseId
from skill_eval_inspect.results.advice import Advice
from skill_eval_inspect.text.counting import counted, listing

_MOST_GROUPS = 5


class SuggestedCommand(NamedTuple):
    """A command to suggest. The sentence is left out where the skill's folder is not known."""

    purpose: str
    """Such as "To try again"."""
    command: Callable[[Advice], str | None]


class Message(NamedTuple):
    text: str
    cases: Sequence[CaseId] = ()
    suggested: SuggestedCommand | None = None


Found = Iterator[Message]


def grouped(runs: Iterable[Run], keys: Callable[[Run], Iterable[str | None]]) -> list[tuple[str, list[Run]]]:
    """The runs that share each of the commonest few keys, largest group first."""
    groups: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        for key in sorted(set(filter(None, keys(run)))):
            groups[key].append(run)
    return sorted(groups.items(), key=lambda group: -len(group[1]))[:_MOST_GROUPS]


def about(runs: Sequence[Run], predicate: str, suggested: SuggestedCommand | None = None) -> Message:
    """Puts a subject such as "3 runs (cases 1, 4)" before the predicate."""
    ids = list(dict.fromkeys(run.eval_id for run in runs))
    return Message(f"{counted(len(runs), 'run')} ({case_list(ids)}) {predicate}", ids, suggested)


def case_list(ids: Sequence[CaseId]) -> str:
    return f"{'case' if len(ids) == 1 else 'cases'} {listing(map(str, ids))}"


def commonest_first(names: Iterable[str]) -> list[str]:
    return [name for name, _ in Counter(names).most_common()]
