"""The search for a better description. It knows nothing of models or files, so it can be simulated."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from skill_eval_inspect.records.triggers import Candidate, Confirmation, QueryResult, Round, Split
from skill_eval_inspect.results import statistics
from skill_eval_inspect.triggering.metrics import ProbeOutcome, mean_of_rates, measurement, query_result, scores
from skill_eval_inspect.triggering.splits import SplitQuery

STALL_ROUNDS = 2
CANDIDATES = 4
SURVIVORS = 2
CLEARLY_WORSE = 0.15
"""How far a candidate's first look at the tune split may trail the leader's."""
CONFIRMATION_FACTOR = 2
"""The final comparison takes this many times the usual repeats, since it alone decides."""


class QueryRepeats(NamedTuple):
    description: str | None
    """None leaves the skill as it is written."""
    query: SplitQuery
    repeats: int


T = TypeVar("T")
Steps = Generator[Any, Any, T]
"""Work that pauses while the runner makes its runs. The search only passes on what `send` and `propose` yield."""
SendProbes = Callable[[str, Sequence[QueryRepeats]], Steps[list[list[ProbeOutcome]]]]
"""From a batch's name and its trials to each trial's probes."""
Propose = Callable[[str, Sequence[QueryResult], Sequence[str]], Steps[list[str]]]
"""From the best description, its misses on the tune split, and all those tried, to new ones."""


@dataclass
class Search:
    original: str
    queries: Sequence[SplitQuery]
    epochs: int
    rounds: list[Round] = field(default_factory=list)

    @property
    def best(self) -> Candidate:
        """Selected on holdout. A tie goes to the earlier, and so to the original."""
        return max((c for round in self.rounds for c in round.candidates if not c.dropped), key=_merit)

    @property
    def probes_at_first(self) -> int:
        return self.epochs * len(self._of("tune", "holdout"))

    @property
    def probes_per_round(self) -> int:
        return SURVIVORS * self.probes_at_first + (CANDIDATES - SURVIVORS) * len(self._of("tune"))

    @property
    def probes_to_confirm(self) -> int:
        return 2 * CONFIRMATION_FACTOR * self.epochs * len(self._of("test") or self._of("holdout"))

    def measure_original(self, send: SendProbes) -> Steps[None]:
        found = yield from self._probe(
            send, "round-0", [self.original], dict.fromkeys(self._of("tune", "holdout"), self.epochs)
        )
        self.rounds.append(Round(number=0, candidates=(_candidate(self.original, found[self.original]),)))

    def why_stop(self, target: float, most_rounds: int) -> str | None:
        best = self.best
        found_in = next(round.number for round in self.rounds if best in round.candidates)
        if best.holdout.balanced is None:
            return "The holdout split has no score, because its probes failed."
        if best.holdout.balanced >= target:
            leader = f"Round {found_in}" if found_in else "The original"
            return f"{leader} reached the target of {target:g} on holdout."
        if not _misses(best):
            return "Nothing is missed on the tune split, so there is nothing to learn from. Add harder queries."
        if self.rounds[-1].number - found_in >= STALL_ROUNDS:
            return f"{STALL_ROUNDS} rounds in a row brought no gain."
        return f"The limit of --rounds {most_rounds} was reached." if self.rounds[-1].number >= most_rounds else None

    def next_round(self, send: SendProbes, propose: Propose) -> Steps[None]:
        """One look at the tune split drops the clear losers; only the rest are probed in full."""
        number, best = len(self.rounds), self.best
        tried = [candidate.description for round in self.rounds for candidate in round.candidates]
        proposed = yield from propose(best.description, _misses(best), tried)
        found = yield from self._probe(send, f"round-{number}-screen", proposed, dict.fromkeys(self._of("tune"), 1))
        looks = {text: mean_of_rates(_results(found[text])) for text in proposed}
        leader = max([*looks.values(), mean_of_rates([query for query in best.queries if query.split == "tune"])])
        kept = sorted((text for text in looks if looks[text] >= leader - CLEARLY_WORSE), key=lambda t: -looks[t])[
            :SURVIVORS
        ]
        rest = {query: self.epochs - (query.split == "tune") for query in self._of("tune", "holdout")}
        for text, more in (yield from self._probe(send, f"round-{number}", kept, rest)).items():
            found[text] = {query: found[text].get(query, []) + probes for query, probes in more.items()}
        candidates = (_candidate(text, found[text], dropped=text not in kept) for text in proposed)
        self.rounds.append(Round(number=number, candidates=tuple(candidates)))

    def confirm(self, send: SendProbes) -> Steps[tuple[Confirmation | None, bool]]:
        """Probes the best candidate and the original again, because the best of many was flattered by luck.

        Also returns whether the winner's gain is beyond chance. If any probe has no outcome, nothing is confirmed.
        """
        split: Split = "test" if self._of("test") else "holdout"
        texts = [self.best.description, self.original]
        found = yield from self._probe(
            send, "confirmation", texts, dict.fromkeys(self._of(split), CONFIRMATION_FACTOR * self.epochs)
        )
        if any(probe.fired is None for text in texts for probes in found[text].values() for probe in probes):
            return None, False
        outcomes = (
            [[float(probe.fired is query.should_trigger) for probe in found[text][query]] for text in texts]
            for query in self._of(split)
        )
        pairs = [statistics.Pair(*both) for both in outcomes]
        p = statistics.p_value(pairs)
        winner, original = (scores(_results(found[text])) for text in texts)
        beyond_chance = statistics.verdict(statistics.mean_difference(pairs), p) == "helps"
        confirmation = Confirmation(
            split=split, original=original, winner=winner, p_value=p, optimistic=split != "test"
        )
        return confirmation, beyond_chance and (winner.balanced or 0) > (original.balanced or 0)

    def _of(self, *splits: Split) -> list[SplitQuery]:
        return list(dict.fromkeys(query for query in self.queries if query.split in splits))

    def _probe(
        self, send: SendProbes, name: str, texts: Sequence[str], repeats: dict[SplitQuery, int]
    ) -> Steps[dict[str, dict[SplitQuery, list[ProbeOutcome]]]]:
        trials = [
            QueryRepeats(None if text == self.original else text, query, n)
            for text in texts
            for query, n in repeats.items()
        ]
        probes = iter((yield from send(name, trials)) if trials else [])
        return {text: {query: next(probes) for query in repeats} for text in texts}


def _results(found: dict[SplitQuery, list[ProbeOutcome]]) -> list[QueryResult]:
    return [query_result(query, probes) for query, probes in found.items()]


def _candidate(description: str, found: dict[SplitQuery, list[ProbeOutcome]], *, dropped: bool = False) -> Candidate:
    return Candidate(**dict(measurement(description, _results(found))), dropped=dropped)


def _merit(candidate: Candidate) -> tuple[float, float, float]:
    holdout = [query for query in candidate.queries if query.split == "holdout"]
    return candidate.holdout.balanced or 0, mean_of_rates(holdout), candidate.tune.balanced or 0


def _misses(candidate: Candidate) -> list[QueryResult]:
    return [q for q in candidate.queries if q.split == "tune" and q.correct is not None and q.correct < 1]
