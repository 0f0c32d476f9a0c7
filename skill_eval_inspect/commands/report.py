"""`report`: writes the reports again, from what is stored."""

from collections.abc import Callable

from skill_eval_inspect.commands.publish import publish
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.results.locating import Location
from skill_eval_inspect.results.skill_creator import import_runs
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.quoting import located


def rebuild(location: Location, warn: Callable[[str], None]) -> Benchmark:
    with location.opened(write=True) as iteration:
        adopt(iteration)
        benchmark = publish(iteration, location.workspace)
        newest = max((path.stat().st_mtime for path in iteration.folder.glob("*/*/run-*/run.json")), default=0)
        if later := [path.name for path in iteration.folder.glob("*.eval") if path.stat().st_mtime > newest]:
            warn(
                f"{located(location.folder)} already holds an iteration, so its report leaves out {listing(later, 3)}. "
                "To report on other logs, move them to a folder of their own."
            )
        return benchmark


def adopt(iteration: Iteration) -> None:
    """Makes an iteration of a folder that `inspect eval` or skill-creator wrote. One of ours is left as it is."""
    if iteration.ours:
        return
    if logs := sorted(iteration.folder.glob("*.eval")) or sorted(iteration.logs.glob("*.eval")):
        from skill_eval_inspect.engine.logs import import_logs

        import_logs(iteration, logs)
    else:
        import_runs(iteration)
