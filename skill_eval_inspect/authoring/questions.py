"""Puts several questions to a model at once, through the runner, so that they are logged and kept within the budget."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from skill_eval_inspect.config.options import ModelOptions
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.engine.jobs import Batch, Job, RunResult
from skill_eval_inspect.models.calls import Generate
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.prices import Prices
from skill_eval_inspect.models.providers import check_access, choose_models
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.plan.specs import RunSpec, question_spec
from skill_eval_inspect.records.store import Store


@dataclass
class Answers:
    by_name: dict[str, object] = field(default_factory=dict)
    failure: str | None = None
    """Why some questions have no answer."""


def ask_together(
    questions: Mapping[str, Callable[[Generate], Awaitable[object]]], model: str, config: Config, folder: Path
) -> Job[Answers]:
    answers = Answers()

    def finished(spec: RunSpec, result: RunResult) -> str:
        if result.record.error:
            answers.failure = result.record.error
            return "no answer"
        answers.by_name[spec.sample] = result.answer
        return "answered"

    specs = [question_spec("ask", model, config.pricing, ask, name) for name, ask in questions.items()]
    store = Store(folder / "files")
    stopped = yield Batch(skill=config.folder.name, folder=folder, store=store, specs=specs, finished=finished)
    if len(answers.by_name) < len(questions):
        answers.failure = stopped or answers.failure
    return answers


def usable_model(config: Config, options: ModelOptions, observer: Observer, ledger: Ledger) -> str:
    """The large model. Raises PrerequisiteError if there is no key for it."""
    model, _ = choose_models(options, config.models)
    check_access(model)
    Prices(config.pricing).check([model], ledger.cap, observer.warn)
    return model
