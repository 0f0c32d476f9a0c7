"""`trigger`: measures the description as it is, or drafts queries to measure it with."""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.records.benchmark import GateResult
from skill_eval_inspect.records.triggers import Drafted, ProbePlan, QueryResult, TriggerResult, TuneResult
from skill_eval_inspect.reports.trigger_page import write_trigger_page
from skill_eval_inspect.results.gates import at_least
from skill_eval_inspect.running.plan import Setting
from skill_eval_inspect.suite import layout
from skill_eval_inspect.suite.cases import Triggers
from skill_eval_inspect.text.counting import counted
from skill_eval_inspect.triggering.metrics import measurement, query_result
from skill_eval_inspect.triggering.preparation import open_prober, probe_cost
from skill_eval_inspect.triggering.search import Trial
from skill_eval_inspect.triggering.splits import split

if TYPE_CHECKING:
    from skill_eval_inspect.triggering.prober import Prober

R = TypeVar("R", TriggerResult, TuneResult)


def plan_probes(setting: Setting, probes: int, *, at_most: bool = False) -> ProbePlan:
    cost = probe_cost(setting)
    return ProbePlan(model=setting.model, probes=probes, at_most=at_most, cost_usd=cost and cost * probes)


def measure(setting: Setting, triggers: Triggers, ledger: Ledger, observer: Observer) -> TriggerResult:
    queries, epochs = split(triggers.queries), setting.options.epochs
    observer.say(plan_probes(setting, len(queries) * epochs).sentence)
    prober = open_prober(setting, "trigger", ledger, observer)
    found = prober.probe("trigger", [Trial(None, query.prompt, epochs) for query in queries])
    description = "\n".join(skill.description for skill in setting.subject.skills)
    measured = measurement(
        description, [query_result(query, probes) for query, probes in zip(queries, found, strict=True)]
    )
    notes = (*error_notes(prober), *_notes(measured.queries))
    gates = trigger_gates(setting, measured.overall.balanced)
    return stored(TriggerResult(**dict(measured), **prober.outcome(), gates=gates, notes=notes))


def generate(setting: Setting, ledger: Ledger, observer: Observer) -> Drafted:
    """Never overwrites. Beside existing queries, the draft gets a name that is not picked up."""
    prober = open_prober(setting, "draft", ledger, observer)
    from skill_eval_inspect.triggering.proposer import draft_queries

    draft = prober.consult("draft", lambda generate: draft_queries(generate, setting.subject.skills))
    queries = [
        {"query": prompt, "should_trigger": kind == "should_trigger"} for kind, prompts in draft for prompt in prompts
    ]
    note = f"Model-written, by {setting.model}, and not reviewed. Read each query and its label before use."
    names = ("trigger-eval.json" if n == 0 else f"draft-{n}.queries.json" for n in count(bool(setting.config.triggers)))
    path = next(path for name in names if not (path := setting.config.folder / layout.EVALS / name).exists())
    write_atomically(path, json.dumps({"note": note, "queries": queries}, indent=2, ensure_ascii=False) + "\n")
    return Drafted(path=str(path), queries=len(queries), model=setting.model)


def trigger_gates(setting: Setting, balanced: float | None) -> tuple[GateResult, ...]:
    least = setting.options.gates_over(setting.config.gates).min_trigger_score
    return () if least is None else (at_least("min_trigger_score", "balanced score", balanced, least),)


def error_notes(prober: "Prober") -> list[str]:
    return [
        f"{counted(times, 'probe')} ended in an error, and count neither as a miss nor as silence: {error}"
        for error, times in Counter(prober.errors).most_common(3)
    ]


def stored(result: R) -> R:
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
