"""`trigger`: measures the description as it is, or drafts queries to measure it with."""

import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar, cast

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.config.options import ResultOptions, TriggerOptions
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.engine.jobs import Job, answer_to
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.prices import Prices
from skill_eval_inspect.models.providers import check_access
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.plan.folders import claim_folder
from skill_eval_inspect.plan.specs import question_spec
from skill_eval_inspect.records.benchmark import GateResult
from skill_eval_inspect.records.runs import INTERRUPTED
from skill_eval_inspect.records.triggers import Drafted, ProbePlan, QueryResult, TriggerResult, TuneResult
from skill_eval_inspect.reports.trigger_page import write_trigger_page
from skill_eval_inspect.results.gates import at_least
from skill_eval_inspect.suite.loading import load_triggers
from skill_eval_inspect.text.counting import counted
from skill_eval_inspect.text.quoting import located
from skill_eval_inspect.triggering.metrics import lowest_balanced, measurement, query_result
from skill_eval_inspect.triggering.probes import open_probes
from skill_eval_inspect.triggering.search import QueryRepeats
from skill_eval_inspect.triggering.setup import probe_setup
from skill_eval_inspect.triggering.splits import split

R = TypeVar("R", TriggerResult, TuneResult)


def plan_trigger(config: Config, options: TriggerOptions) -> ProbePlan:
    setup = probe_setup(config, options, Observer())
    setup.check("trigger", options.max_cost, Observer())
    return setup.plan(len(load_triggers(config).queries) * setup.epochs)


def measure_triggering(
    config: Config, options: TriggerOptions, observer: Observer, ledger: Ledger
) -> Job[TriggerResult]:
    setup, triggers = probe_setup(config, options, observer), load_triggers(config)
    observer.problems(triggers.problems)
    queries = split(triggers.queries)
    observer.say(setup.plan(len(queries) * setup.epochs).sentence)
    trials = [QueryRepeats(None, query, setup.epochs) for query in queries]
    with open_probes(setup, "trigger", queries, ledger.cap, observer) as probes:

        def result() -> TriggerResult:
            found = zip(queries, probes.outcomes("trigger", trials), strict=True)
            description = "\n".join(skill.description for skill in setup.subject.skills)
            measured = measurement(description, [query_result(query, outcomes) for query, outcomes in found])
            notes = (*probes.error_notes(), *_notes(measured.queries))
            gates = trigger_gates(config, options, measured.overall.balanced, lowest_balanced(measured.queries))
            return write_result(TriggerResult(**dict(measured), **probes.shared_fields(), gates=gates, notes=notes))

        try:
            yield from probes.send("trigger", trials)
        except KeyboardInterrupt:
            probes.stopped = INTERRUPTED
            result()
            observer.say("Finished probes are kept; --resume runs the rest.")
            raise
        return result()


def generate_queries(config: Config, options: TriggerOptions, observer: Observer, ledger: Ledger) -> Job[Drafted]:
    """Replaces nothing but an untouched starter."""
    setup = probe_setup(config, options, Observer())
    model, skills = setup.arm.model, [skill for skill in setup.subject.skills if skill.model_invocable]
    check_access(model)
    Prices(config.pricing).check([model], ledger.cap, observer.warn)
    from skill_eval_inspect.authoring.queries import QUERIES_OF_EACH_KIND, DraftedQueries, draft_queries, write_queries

    question = question_spec("draft", model, config.pricing, lambda generate: draft_queries(generate, skills))
    drafted = yield from answer_to(question, setup.subject.name, claim_folder(config.workspace, "draft"))
    path, is_used = write_queries(config, cast(DraftedQueries, drafted), model)
    if not is_used:
        flag = shlex.join(["--triggers", located(path)])
        observer.say(f"Your own queries stay as they are. To run the draft in their place, pass {flag}.")
    return Drafted(path=str(path), queries=2 * QUERIES_OF_EACH_KIND, model=model)


def trigger_gates(
    config: Config, options: ResultOptions, balanced: float | None, lowest: float | None = None
) -> tuple[GateResult, ...]:
    """`lowest` is what the score would be if every unknown probe went badly."""
    least = options.gates_over(config.gates).min_trigger_score
    return () if least is None else (at_least("min_trigger_score", "balanced score", balanced, least, lowest),)


def write_result(result: R) -> R:
    """Writes the result and its page into its folder."""
    folder = Path(result.folder or ".")
    write_atomically(folder / f"{folder.name.partition('-')[0]}.json", result.model_dump_json(indent=2))
    write_trigger_page(folder, result)
    return result


def _notes(queries: Sequence[QueryResult]) -> list[str]:
    takers = Counter(name for query in queries if query.should_trigger for name in query.taken_by)
    notes = [f"{name} took {counted(n, 'query', 'queries')} meant for this skill." for name, n in takers.most_common(5)]
    if len({query.should_trigger for query in queries}) < 2:
        notes.append("A balanced score needs queries that should fire and queries that should not.")
    return notes
