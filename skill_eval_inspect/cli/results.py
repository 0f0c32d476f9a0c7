"""`report`, `show` and `view`: the commands that read stored results and call no model."""

import os
import socket
from collections.abc import Sequence
from json import dumps
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from skill_eval_inspect.cli.flags import RUN, IterationFlag, JsonFlag, WorkspaceFlag, flag
from skill_eval_inspect.errors import InputError

Where = Annotated[Path, Parameter(name="PATH", help="A skill, the folder of one result, or a folder of Inspect logs.")]


def report(
    *paths: Where,
    workspace: WorkspaceFlag = None,
    iteration: IterationFlag = None,
    serve: Annotated[
        bool, flag(RUN, "Serve the report to your browser, saving your feedback as you type, until Ctrl-C.", "--open")
    ] = False,
    port: Annotated[int, flag(RUN, "The port for --open; any free one by default.")] = 0,
    json: JsonFlag = False,
) -> int:
    """Rebuild benchmark.json and the reports from stored runs, or review them in the browser.

    Also reads a `compare` folder, skill-creator's iterations, and the logs of `inspect eval tasks/skill.py`.

    Example: skill-eval report skills/create-pr --open
    """
    from skill_eval_inspect.results.locating import COMPARISON

    if port and not serve:
        raise InputError("--port is the port for --open. Add --open, or leave out --port.")
    if serve and json:
        raise InputError("--open shows the report in the browser, and prints no JSON. Leave out one of the two.")
    if serve:
        return _review(paths, workspace, iteration, port)
    if len(paths) == 1 and iteration is None and (paths[0] / COMPARISON).is_file():
        return _report_comparison(paths[0], json=json)
    return _report_iterations(paths, workspace, iteration, json=json)


def _report_iterations(paths: Sequence[Path], workspace: Path | None, iteration: int | None, *, json: bool) -> int:
    from skill_eval_inspect.cli.display import show_batch
    from skill_eval_inspect.commands.report import rebuild
    from skill_eval_inspect.reports.progress import Progress
    from skill_eval_inspect.reports.terminal import show_benchmark
    from skill_eval_inspect.results.locating import locate_all
    from skill_eval_inspect.selection.discovery import skill_folders

    found = locate_all(paths, workspace, iteration)
    benchmarks = [rebuild(location, Progress().warn) for location in found]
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


def _report_comparison(folder: Path, *, json: bool) -> int:
    from skill_eval_inspect.commands.report import rebuild_comparison
    from skill_eval_inspect.reports.comparison_terminal import show_comparison
    from skill_eval_inspect.reports.progress import Progress

    comparison = rebuild_comparison(folder, Progress().warn)
    if json:
        print(dumps(comparison.model_dump(mode="json"), indent=2))
    else:
        show_comparison(comparison, folder)
    return comparison.exit_code


def _review(paths: Sequence[Path], workspace: Path | None, iteration: int | None, port: int) -> int:
    from skill_eval_inspect.commands.report import rebuild
    from skill_eval_inspect.commands.review import serve
    from skill_eval_inspect.reports.progress import Progress
    from skill_eval_inspect.results.locating import locate_all

    location, *others = locate_all(paths, workspace, iteration)
    if others:
        raise InputError(f"--open shows one report, and these paths have {len(others) + 1}. Name one skill.")
    _require_free(port)
    rebuild(location, Progress().warn)
    serve(location, port, lambda line: print(line, flush=True))
    return 0


def show(
    path: Where = Path(),
    /,
    *,
    workspace: WorkspaceFlag = None,
    iteration: IterationFlag = None,
    cases: Annotated[tuple[str, ...], flag(RUN, "Only this case, by id or name. Repeatable.", "--case")] = (),
    failed: Annotated[bool, flag(RUN, "Only the runs that failed an assertion or have no score.")] = False,
    json: JsonFlag = False,
) -> int:
    """Print each run's steps and verdicts, starting with the weakest case.

    Example: skill-eval show skills/create-pr --failed
    """
    from skill_eval_inspect.commands.show import read_runs
    from skill_eval_inspect.reports.runs_terminal import show_runs
    from skill_eval_inspect.results.locating import locate

    shown = read_runs(locate(path, workspace, iteration), cases, failed=failed)
    if json:
        print(dumps(shown.model_dump(mode="json"), indent=2))
    else:
        show_runs(shown)
    return 0


def view(
    path: Where = Path(),
    /,
    *,
    workspace: WorkspaceFlag = None,
    iteration: IterationFlag = None,
    port: Annotated[int, flag(RUN, "The port to serve on; 7575 by default.")] = 7575,
) -> int:
    """Open the transcripts in Inspect's viewer, until Ctrl-C.

    Also opens the folder of a `trigger` or `tune`.

    Example: skill-eval view skills/create-pr
    """
    from skill_eval_inspect.reports.progress import Progress
    from skill_eval_inspect.results.locating import locate

    location = locate(path, workspace, iteration, probes=True)
    _require_free(port)
    from skill_eval_inspect.commands.view import view

    view(location, port, Progress().warn)
    return 0


def _require_free(port: int) -> None:
    if not 0 <= port <= 65535:
        raise InputError(f"--port {port} is not a port. Give a number from 1024 to 65535.")
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        why = os.strerror(error.errno or 0).lower()
        raise InputError(f"Port {port} cannot be used: {why}. Choose another with --port.") from error
