"""`report`: writes the reports again, from what is stored."""

from collections.abc import Callable
from pathlib import Path

from skill_eval_inspect.commands.publish import publish, publish_comparison
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.records.comparison import Comparison
from skill_eval_inspect.records.loading import read_model
from skill_eval_inspect.results.comparing import compare_cells
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.results.locating import COMPARISON, Location, locate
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


def rebuild_comparison(folder: Path, warn: Callable[[str], None]) -> Comparison:
    """Compares the cells as they are now, which `grade` or `--resume` may have changed."""
    stored = read_model(Comparison, folder / COMPARISON)
    cells = [rebuild(locate(folder.resolve().parent, None, cell.iteration), warn) for cell in stored.cells]
    publish_comparison(folder, comparison := compare_cells(stored.number, cells))
    return comparison


def adopt(iteration: Iteration) -> None:
    """Makes an iteration of a folder that `inspect eval` or skill-creator wrote. One of ours is left as it is."""
    if iteration.ours:
        return
    if logs := sorted(iteration.folder.glob("*.eval")) or sorted(iteration.logs.glob("*.eval")):
        from skill_eval_inspect.engine.logs import import_logs

        import_logs(iteration, logs)
    else:
        import_runs(iteration)
