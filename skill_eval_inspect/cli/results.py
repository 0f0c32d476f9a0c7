"""`report` and `view`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from skill_eval_inspect.cli.flags import RUN, IterationFlag, JsonFlag, WorkspaceFlag, flag

Where = Annotated[Path, Parameter(name="PATH", help="A skill, an iteration folder, or a folder of Inspect logs.")]


def report(
    *paths: Where, workspace: WorkspaceFlag = None, iteration: IterationFlag = None, json: JsonFlag = False
) -> int:
    """Rebuild benchmark.json and the reports from stored runs.

    Also reads skill-creator's iteration folders, and the logs of `inspect eval tasks/skill.py`.

    Example: skill-eval report skills/create-pr --iter 2
    """
    from json import dumps

    from skill_eval_inspect.cli.display import show_batch
    from skill_eval_inspect.commands.report import rebuild
    from skill_eval_inspect.reports.terminal import show_benchmark
    from skill_eval_inspect.results.locating import locate_all
    from skill_eval_inspect.selection.discovery import skill_folders

    found = locate_all(paths, workspace, iteration)
    benchmarks = [rebuild(location) for location in found]
    if json:
        documents = [benchmark.model_dump(mode="json") for benchmark in benchmarks]
        alone = len(paths) <= 1 and skill_folders(paths) == list(paths or [Path()])
        print(dumps(documents[0] if alone else documents, indent=2))
    else:
        for benchmark, location in zip(benchmarks, found, strict=True):
            show_benchmark(benchmark, location.folder)
        if benchmarks[1:]:
            show_batch({benchmark.metadata.skill_name: benchmark for benchmark in benchmarks})
    return max(benchmark.exit_code for benchmark in benchmarks)


def view(
    path: Where = Path(),
    /,
    *,
    workspace: WorkspaceFlag = None,
    iteration: IterationFlag = None,
    port: Annotated[int, flag(RUN, "The port to serve on; 7575 by default.")] = 7575,
) -> int:
    """Open the transcripts in Inspect's viewer, until Ctrl-C.

    Example: skill-eval view skills/create-pr
    """
    from contextlib import suppress

    from skill_eval_inspect.errors import InputError
    from skill_eval_inspect.models.environment import command_environment
    from skill_eval_inspect.results.locating import locate

    with locate(path, workspace, iteration).opened() as found, command_environment(), suppress(KeyboardInterrupt):
        logs = found.logs if found.logs.is_dir() else found.folder
        if not any(logs.rglob("*.eval")):
            raise InputError(f"{logs} holds no Inspect log.")
        import inspect_ai

        inspect_ai.view(str(logs), port=port)
    return 0
