"""Puts questions to a model through the runner, so that they are logged and kept within the budget."""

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
from skill_eval_inspect.records.usage import Usage


@dataclass
class Answers:
    by_name: dict[str, object] = field(default_factory=dict)
    failure: str | None = None
    """Why some questions have no answer."""


class Asker:
    """Asks the large model, and adds up what that costs. Raises PrerequisiteError if there is no key for it."""

    def __init__(self, config: Config, options: ModelOptions, observer: Observer, ledger: Ledger) -> None:
        self.model, _ = choose_models(options, config.models)
        check_access(self.model)
        Prices(config.pricing).check([self.model], ledger.cap, observer.warn)
        self.usage = Usage()
        self._config = config

    def ask(self, questions: Mapping[str, Callable[[Generate], Awaitable[object]]], folder: Path) -> Job[Answers]:
        """Asks them all at once. The logs go under `folder`."""
        answers = Answers()

        def finished(spec: RunSpec, result: RunResult) -> str:
            if result.record.error:
                answers.failure = result.record.error
                return "no answer"
            answers.by_name[spec.sample] = result.answer
            return "answered"

        stopped = yield Batch(
            skill=self._config.folder.name,
            folder=folder,
            store=Store(folder / "files"),
            specs=[question_spec("ask", self.model, self._config.pricing, q, name) for name, q in questions.items()],
            finished=finished,
            charged=self._add,
        )
        if len(answers.by_name) < len(questions):
            answers.failure = stopped or answers.failure
        return answers

    def _add(self, role: str, usage: Usage) -> None:
        self.usage += usage
