"""Hands tasks to Inspect, all at once."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import inspect_ai
from inspect_ai import Task, TaskSource
from inspect_ai.log import EvalSample
from inspect_ai.model import Model

from skill_eval_inspect.config.options import Options
from skill_eval_inspect.engine.logs import plain_error
from skill_eval_inspect.errors import PrerequisiteError
from skill_eval_inspect.models.calls import Role, brief
from skill_eval_inspect.models.environment import settle
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.providers import connect, disconnect

Finished = Callable[[EvalSample], Awaitable[None]]


@dataclass(frozen=True)
class Evaluator:
    model: Model
    roles: dict[str, Model]
    ledger: Ledger
    debug: bool

    @classmethod
    def connect(cls, model: str, roles: dict[Role, str], options: Options, ledger: Ledger) -> "Evaluator":
        """Fails before any call if a model cannot be reached."""
        models = {name: connect(name, options.concurrency) for name in dict.fromkeys([model, *roles.values()])}
        settle()
        return cls(models[model], {role: models[name] for role, name in roles.items()}, ledger, options.debug)

    def run(self, tasks: Sequence[tuple[Task, Finished]], logs: Path, max_sandboxes: int | None = None) -> None:
        """Calls back as each sample ends, then disconnects. A fault is retried once, and a limit is no fault."""
        callbacks = {task.name: finished for task, finished in tasks}
        ended = False

        async def sample_complete(sample: EvalSample, task: Task) -> None:
            nonlocal ended
            ended = True
            try:
                await callbacks[task.name](sample)
            except OSError as error:
                self.ledger.stop(f"Results cannot be written: {error.strerror or error}.")

        async def hang_up() -> None:
            await disconnect([self.model, *self.roles.values()])

        def failed(reason: str) -> None:
            if not ended:
                raise PrerequisiteError(f"Inspect could not start: {reason}")
            self.ledger.stop(f"Inspect failed: {reason}")

        try:
            done = inspect_ai.eval(
                TaskSource.from_tasks([task for task, _ in tasks], sample_complete=sample_complete, next_tasks=hang_up),
                model=self.model,
                model_roles=dict(self.roles),
                log_dir=str(logs),
                log_format="eval",
                display="none",
                log_level="trace" if self.debug else "critical",
                max_tasks=len(tasks),
                max_sandboxes=max_sandboxes,
                retry_on_error=1,
                # The live buffer only serves a viewer that is open during the run, and costs a tenth of our time.
                log_realtime=False,
                log_header_only=True,
                ctl_server=False,
            )
        except OSError as error:
            self.ledger.stop(f"Results cannot be written: {error.strerror or error}.")
            return
        except Exception as error:
            failed(brief(error))
            return
        # On Ctrl-C Inspect cleans up and returns, where a caller has to stop.
        if len(done) < len(tasks) or any(log.status == "cancelled" for log in done):
            raise KeyboardInterrupt
        if failure := next((log.error for log in done if log.error), None):
            failed(plain_error(failure.message))
