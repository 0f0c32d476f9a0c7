"""`tune`: searches for a better description within the budget, stores every round, and writes the winner if asked."""

from collections.abc import Sequence
from dataclasses import dataclass

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.commands.trigger import trigger_gates, write_result
from skill_eval_inspect.config.options import TriggerOptions
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.engine.jobs import Job
from skill_eval_inspect.errors import InputError, StoppedError
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.plan.folders import find_folder
from skill_eval_inspect.records.loading import read_model
from skill_eval_inspect.records.runs import INTERRUPTED
from skill_eval_inspect.records.triggers import Confirmation, ProbePlan, QueryResult, TuneResult
from skill_eval_inspect.reports.wording import percent
from skill_eval_inspect.skill.skill import Skill, Subject, read_skill, with_description
from skill_eval_inspect.suite.loading import load_subject, load_triggers
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.quoting import located
from skill_eval_inspect.triggering.metrics import lowest_balanced
from skill_eval_inspect.triggering.probes import ProbeSession, open_probes
from skill_eval_inspect.triggering.search import Search
from skill_eval_inspect.triggering.setup import ProbeSetup, probe_setup
from skill_eval_inspect.triggering.splits import split_for_tuning

TARGET_SCORE = 0.9
_OPTIMISTIC = (
    "The gain may be overstated, because the queries that measured it also chose the winner. "
    "With 40 queries or more, some are kept apart to measure it."
)


def plan_tune(config: Config, options: TriggerOptions) -> ProbePlan:
    setup = probe_setup(config, options, Observer())
    setup.check("tune", options.max_cost, Observer())
    return _most_probes(setup, _search(setup))


def tune_description(config: Config, options: TriggerOptions, observer: Observer, ledger: Ledger) -> Job[TuneResult]:
    """With `--apply --iter N` and no `--resume`, it only writes the stored winner of `tune-N`."""
    if options.apply and options.iteration is not None and not options.resume:
        folder = find_folder(config.workspace, "tune", options.iteration)
        result = read_model(TuneResult, folder / "tune.json").model_copy(update={"folder": str(folder)})
        if not result.improved:
            raise InputError(f"{located(folder)} has no confirmed winner to write. {result.reason}")
        return _applied(result, config, options)
    setup = probe_setup(config, options, observer)
    search = _search(setup)
    observer.say(_most_probes(setup, search).sentence)
    with open_probes(setup, "tune", search.queries, ledger.cap, observer) as probes:
        tuning = _Tuning(setup, search, probes, ledger, observer)
        try:
            result = write_result((yield from tuning.run()))
        except KeyboardInterrupt:
            probes.stopped = INTERRUPTED
            if search.rounds:
                write_result(tuning.result(INTERRUPTED))
            observer.say("Finished probes are kept; --resume runs the rest.")
            raise
    return _applied(result, config, options) if result.improved and options.apply else result


@dataclass(frozen=True)
class _Tuning:
    setup: ProbeSetup
    search: Search
    probes: ProbeSession
    ledger: Ledger
    observer: Observer

    def run(self) -> Job[TuneResult]:
        search, probes, options = self.search, self.probes, self.setup.options
        target = options.gates_over(self.setup.config.gates).min_trigger_score or TARGET_SCORE
        yield from search.measure_original(probes.send)
        cut_short = False
        while not (reason := probes.stopped or search.why_stop(target, options.rounds)):
            write_result(
                self.result("This search has not finished. If it is no longer running, use --resume.").model_copy(
                    update={"complete": False}
                )
            )
            if cut_short := self._cannot_afford_a_round():
                reason = f"The budget of ${self.ledger.cap:g} would not cover another round."
                break
            best = percent(search.best.holdout.balanced)
            self.observer.say(f"Round {len(search.rounds)}; the best holdout score is {best}.")
            try:
                yield from search.next_round(probes.send, self._propose)
            except StoppedError as error:
                reason, cut_short = str(error), True
                break
        result = yield from self._concluded(reason)
        return result.model_copy(update={"complete": False, "stopped": reason}) if cut_short else result

    def result(self, reason: str, confirmation: Confirmation | None = None, *, improved: bool = False) -> TuneResult:
        search, notes = self.search, self.probes.error_notes()
        if improved and confirmation and confirmation.optimistic:
            notes.append(_OPTIMISTIC)
        # The gate judges the description that is in SKILL.md, which is the original until a winner is written.
        first = search.rounds[0].candidates[0]
        original = confirmation.original if confirmation else first.holdout
        lowest = None if confirmation else lowest_balanced([q for q in first.queries if q.split == "holdout"])
        return TuneResult(
            **self.probes.shared_fields(),
            original=search.original,
            description=search.best.description if improved else search.original,
            improved=improved,
            reason=reason,
            confirmation=confirmation,
            rounds=tuple(search.rounds),
            gates=trigger_gates(self.setup.config, self.setup.options, original.balanced, lowest),
            notes=tuple(notes),
        )

    def _concluded(self, reason: str) -> Job[TuneResult]:
        search, probes = self.search, self.probes
        unconfirmed = f"{reason} The best candidate could not be confirmed, so the original stays."
        if search.best.description == search.original:
            beaten = " No candidate did better on holdout." if len(search.rounds) > 1 else ""
            return self.result(f"{reason}{beaten} The original stays.")
        if probes.stopped:
            return self.result(unconfirmed)
        confirmation, improved = yield from search.confirm(probes.send)
        if confirmation is None:
            return self.result(f"{unconfirmed} --resume makes the probes that are missing.")
        scores = (
            f"{percent(confirmation.winner.balanced)} against the original's {percent(confirmation.original.balanced)}"
        )
        outcome = "" if improved else " That is no gain beyond chance, so the original stays."
        return self.result(
            f"{reason} On fresh probes the best candidate scores {scores}.{outcome}", confirmation, improved=improved
        )

    def _cannot_afford_a_round(self) -> bool:
        """Leaves enough to confirm a winner, without which the rounds so far would be wasted."""
        if self.ledger.cap is None or self.probes.journal.get(self._next_question).proposed:
            return False
        spent = sum(usage.cost_usd or 0 for usage in self.probes.journal.spent.values())
        to_send = self.search.probes_per_round + self.search.probes_to_confirm
        return to_send * spent / self.probes.sent > self.ledger.left

    @property
    def _next_question(self) -> str:
        return f"round-{len(self.search.rounds)}-propose"

    def _propose(self, description: str, misses: Sequence[QueryResult], tried: Sequence[str]) -> Job[list[str]]:
        from skill_eval_inspect.triggering.proposer import propose

        skill = self.setup.subject.skills[0]
        unseen = [query.prompt for query in self.search.queries if query.split != "tune"]
        return self.probes.propose(
            self._next_question, lambda generate: propose(generate, skill, description, misses, tried, unseen)
        )


def _search(setup: ProbeSetup) -> Search:
    """Refuses what cannot be tuned, before any call."""
    skill = _only_skill(setup.subject)
    _rewritten(skill, "A description.")
    return Search(skill.description, split_for_tuning(load_triggers(setup.config)), setup.epochs)


def _most_probes(setup: ProbeSetup, search: Search) -> ProbePlan:
    probes = search.probes_at_first + setup.options.rounds * search.probes_per_round + search.probes_to_confirm
    return setup.plan(probes, at_most=True)


def _only_skill(subject: Subject) -> Skill:
    if len(subject.skills) != 1:
        names = listing(located(skill.folder) for skill in subject.skills)
        raise InputError(f"`tune` changes one description. Name one of the plugin's skills: {names}.")
    return subject.skills[0]


def _applied(result: TuneResult, config: Config, options: TriggerOptions) -> TuneResult:
    """Writes the winner into SKILL.md as it is now, so that edits to the rest of the file are kept."""
    skill = read_skill(_only_skill(load_subject(config)).file)
    if skill.description not in (result.original, result.description):
        raise InputError(
            f"{located(skill.file)}: its description was edited after the search began, so it is left as it is. "
            "Run `skill-eval tune` again to search from the new one."
        )
    write_atomically(skill.file.resolve(), _rewritten(skill, result.description))
    gates = trigger_gates(config, options, result.confirmation.winner.balanced if result.confirmation else None)
    return write_result(result.model_copy(update={"applied": True, "gates": gates}))


def _rewritten(skill: Skill, description: str) -> str:
    try:
        return with_description(skill.file.read_bytes().decode(), description)
    except (InputError, UnicodeError) as error:
        raise InputError(f"{located(skill.file)}: {error}") from error
