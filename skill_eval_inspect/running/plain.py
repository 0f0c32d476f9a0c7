"""The same tasks under plain `inspect eval`, where Inspect's own flags choose the model and the epochs."""

from contextlib import chdir
from typing import Any

from inspect_ai import Task, enqueue_task
from inspect_ai.model import get_model

from skill_eval_inspect.config.options import Options
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.running.plan import planned
from skill_eval_inspect.running.production import Production
from skill_eval_inspect.running.tasks import CaseTask
from skill_eval_inspect.sandboxes.providers import LAUNCH_FOLDER
from skill_eval_inspect.suite.loading import load_config, load_subject, load_suite


def plain_task(skill: str, **chosen: Any) -> Task:
    """A task file gives Inspect one task, so that one adds the rest as it starts."""
    with chdir(LAUNCH_FOLDER):
        config = load_config(skill)
    options = Options(model=str(get_model()), grader_model=str(get_model(role="grader")), epochs=1, **chosen)
    store, ledger = Store(config.workspace / "inspect-files"), Ledger()
    with planned(config, load_subject(config), load_suite(config), options) as plan:
        production = Production.of(plan, Observer())
        production.freeze(store)
    first, *rest = (CaseTask(production, case, store, ledger) for case in plan.runnable)
    if rest:
        first.on_start = lambda: enqueue_task([made.task() for made in rest])
    return first.task()
