"""`report`: the reports again, from what is stored."""

from skill_eval_inspect.commands.publish import publish
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.results.locating import Location


def rebuild(location: Location) -> Benchmark:
    """Inspect logs that `inspect eval` left, with no iteration around them, become one first."""
    with location.opened(write=True) as iteration:
        plain = sorted(iteration.folder.glob("*.eval")) or (
            [] if iteration.ours else sorted(iteration.logs.glob("*.eval"))
        )
        if plain:
            from skill_eval_inspect.engine.logs import import_logs

            import_logs(iteration, plain)
        return publish(iteration, location.workspace)
