"""The same tasks under plain `inspect eval`, where Inspect's own flags choose the model and the epochs."""

from contextlib import chdir
from itertools import groupby
from typing import Any

from inspect_ai import Task, enqueue_task
from inspect_ai.model import get_model

from skill_eval_inspect.config.options import Options
from skill_eval_inspect.engine.jobs import Batch
from skill_eval_inspect.engine.tasks import RunTask
from skill_eval_inspect.models.gateway import Gateway
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.stop import Stop
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.plan.plan import planned
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.rendering.renderer import Renderer
from skill_eval_inspect.sandboxes.providers import LAUNCH_FOLDER
from skill_eval_inspect.suite.loading import load_config, load_subject, load_suite


def plain_task(skill: str, **chosen: Any) -> Task:
    """The first case's task. A task file can give Inspect only one, so that one adds the rest as it starts."""
    with chdir(LAUNCH_FOLDER):
        config = load_config(skill)
    options = Options(model=str(get_model()), grader_model=str(get_model(role="grader")), epochs=1, **chosen)
    subject, store = load_subject(config), Store(config.workspace / "inspect-files")
    with planned(config, subject, load_suite(config), options, Observer()) as plan:
        plan.inputs.copy_to(store)
    batch = Batch(
        skill=subject.name,
        folder=store.folder,
        store=store,
        specs=plan.specs,
        finished=lambda spec, result: "",
        manifest=plan.manifest,
    )
    gateway, renderer = Gateway(Ledger(), Stop()), Renderer(Observer().say)
    first, *rest = (
        RunTask(batch, list(specs), gateway, renderer) for _, specs in groupby(plan.specs, lambda spec: spec.task)
    )
    if rest:
        first.on_start = lambda: enqueue_task([task.for_inspect() for task in rest])
    return first.for_inspect()
