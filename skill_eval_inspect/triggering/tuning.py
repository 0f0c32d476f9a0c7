"""`tune`: runs the search within its budget, stores every round, and applies the winner if asked."""

from collections.abc import Sequence

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.errors import InputError, StoppedError
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.records.triggers import Confirmation, ProbePlan, QueryResult, TuneResult
from skill_eval_inspect.reports.wording import percent
from skill_eval_inspect.running.plan import Setting
from skill_eval_inspect.skill.skill import Skill, read_skill, with_description
from skill_eval_inspect.suite.cases import Triggers
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.quoting import located
from skill_eval_inspect.triggering.measuring import error_notes, plan_probes, stored, trigger_gates
from skill_eval_inspect.triggering.preparation import open_prober
from skill_eval_inspect.triggering.search import Search
from skill_eval_inspect.triggering.splits import split_for_tuning

GATE = 0.9


class Tuning:
    def __init__(self, setting: Setting, triggers: Triggers) -> None:
        """Refuses what cannot be tuned, before any call."""
        if len(skills := setting.subject.skills) > 1:
            names = listing(located(skill.folder) for skill in skills)
            raise InputError(f"`tune` changes one description. Name one of the plugin's skills: {names}.")
        self._setting = setting
        self._skill = skills[0]
        _rewritten(self._skill, "A description.")
        self._search = Search(self._skill.description, split_for_tuning(triggers), setting.options.epochs)

    @property
    def plan(self) -> ProbePlan:
        search = self._search
        probes = search.probes_at_first + self._setting.options.rounds * search.probes_per_round
        return plan_probes(self._setting, probes + search.probes_to_confirm, at_most=True)

    def run(self, ledger: Ledger, observer: Observer) -> TuneResult:
        observer.say(self.plan.sentence)
        self._prober = open_prober(self._setting, "tune", ledger, observer)
        search, options = self._search, self._setting.options
        gate = options.gates_over(self._setting.config.gates).min_trigger_score or GATE
        search.measure_original(self._prober.probe)
        cut_short = False
        while not (reason := ledger.stopped or search.why_stop(gate, options.rounds)):
            stored(self._result("Still running, or interrupted.").model_copy(update={"complete": False}))
            if cut_short := self._cannot_afford_a_round(ledger):
                reason = f"The budget of ${ledger.cap:g} would not cover another round."
                break
            observer.say(
                f"Round {len(search.rounds)}; the best holdout score is {percent(search.best.holdout.balanced)}."
            )
            try:
                search.next_round(self._prober.probe, self._propose)
            except StoppedError as error:
                reason, cut_short = str(error), True
                break
        result = self._concluded(reason, ledger)
        if cut_short:
            result = result.model_copy(update={"complete": False, "stopped": reason})
        if result.improved and options.apply:
            stored(result)
            self._apply(result.description)
            result = result.model_copy(update={"applied": True})
        return stored(result)

    def _concluded(self, reason: str, ledger: Ledger) -> TuneResult:
        if self._search.best.description == self._search.original:
            beaten = " No candidate did better on holdout." * (len(self._search.rounds) > 1)
            return self._result(f"{reason}{beaten} The original stays.")
        if ledger.stopped:
            return self._result(f"{reason} The best candidate could not be confirmed, so the original stays.")
        confirmation, improved = self._search.confirm(self._prober.probe)
        figures = (
            f"{percent(confirmation.winner.balanced)} against the original's {percent(confirmation.original.balanced)}"
        )
        outcome = "" if improved else " That is no gain beyond chance, so the original stays."
        return self._result(
            f"{reason} On fresh probes the best candidate scores {figures}.{outcome}", confirmation, improved=improved
        )

    def _result(self, reason: str, confirmation: Confirmation | None = None, *, improved: bool = False) -> TuneResult:
        search = self._search
        kept = search.rounds[0].candidates[0].holdout
        if confirmation:
            kept = confirmation.winner if improved else confirmation.original
        optimistic = (
            "The gain is optimistic: the queries that measured it also chose the winner. From 40, some are kept apart."
        )
        return TuneResult(
            **self._prober.outcome(),
            original=search.original,
            description=search.best.description if improved else search.original,
            improved=improved,
            reason=reason,
            confirmation=confirmation,
            rounds=tuple(search.rounds),
            gates=trigger_gates(self._setting, kept.balanced),
            notes=(
                *error_notes(self._prober),
                *[optimistic] * bool(improved and confirmation and confirmation.optimistic),
            ),
        )

    def _cannot_afford_a_round(self, ledger: Ledger) -> bool:
        """Leaves enough to confirm a winner, without which the rounds so far would be wasted."""
        probes = self._search.probes_per_round + self._search.probes_to_confirm
        return ledger.cap is not None and ledger.spent + probes * self._prober.charged / self._prober.sent > ledger.cap

    def _propose(self, description: str, misses: Sequence[QueryResult], tried: Sequence[str]) -> list[str]:
        from skill_eval_inspect.triggering.proposer import propose

        unseen = [query.prompt for query in self._search.queries if query.split != "tune"]
        name = f"round-{len(self._search.rounds)}-propose"
        return self._prober.consult(
            name, lambda generate: propose(generate, self._skill, description, misses, tried, unseen)
        )

    def _apply(self, description: str) -> None:
        """The file is read again, so that edits made during the run are kept."""
        if read_skill(self._skill.file).description != self._skill.description:
            raise InputError(
                f"{located(self._skill.file)}: its description was edited during the run, so it is left as it is."
            )
        write_atomically(self._skill.file.resolve(), _rewritten(self._skill, description))


def _rewritten(skill: Skill, description: str) -> str:
    try:
        return with_description(skill.file.read_bytes().decode(), description)
    except (InputError, UnicodeError) as error:
        raise InputError(f"{located(skill.file)}: {error}") from error
