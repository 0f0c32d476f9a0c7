"""Flags in, one library call, output and an exit code out."""

import atexit
import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

from cyclopts import App, CycloptsError, Group, Parameter

from skill_eval_inspect.cli import authoring, evals, machine, results, triggers
from skill_eval_inspect.errors import SkillEvalError

_COMMANDS: dict[str, list[Callable[..., int]]] = {
    "Write": [authoring.init, authoring.lint, authoring.audit],
    "Measure": [evals.iterate, evals.validate, evals.run, evals.compare, evals.grade, triggers.trigger, triggers.tune],
    "Read": [results.report, results.show, results.view],
    "Machine": [machine.doctor, machine.clean],
}
_OPERANDS = {
    "show": "[SKILL] [OPTIONS]",
    "report": "[PATH...] [OPTIONS]",
    "view": "[PATH] [OPTIONS]",
    "doctor": "[SKILL] [OPTIONS]",
    "clean": "",
}
_HELP = """Tells you whether an Agent Skill helps, what it costs, and whether a change broke it.

Exit codes: 0 done, 1 a gate failed, 2 bad input and nothing was run, 3 incomplete.

Example: skill-eval validate skills/create-pr"""


def application() -> App:
    app = App(
        name="skill-eval",
        help=_HELP,
        help_format="plaintext",
        version=_version,
        default_parameter=Parameter(negative=(), show_default=False),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for place, (title, commands) in enumerate(_COMMANDS.items()):
        group = Group(title, sort_key=place)
        for order, command in enumerate(commands):
            name = command.__name__
            usage = f"Usage: skill-eval {name} {_OPERANDS.get(name, '[SKILL...] [OPTIONS]')}"
            app.command(command, group=group, sort_key=order, usage=usage)
    app["--help"].group = app["--version"].group = Group("Options", sort_key=len(_COMMANDS))
    return app


def run(arguments: Sequence[str]) -> int:
    """Returns the exit code."""
    try:
        return int(application()(arguments, exit_on_error=False, print_error=False) or 0)
    except CycloptsError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (SkillEvalError, OSError) as error:
        if {"-d", "--debug"} & set(arguments):
            raise
        from skill_eval_inspect.text.quoting import printable

        print("error:", "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        return error.exit_code if isinstance(error, SkillEvalError) else 3


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    stopped_by, code = signal.SIGINT, 1

    @atexit.register
    def leave() -> None:
        """Runs last, and skips Python's teardown, which aborts if a local model is still at work in its thread."""
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(code)

    def terminate(*_: object) -> None:
        """Inspect cleans up its sandboxes on Ctrl-C alone."""
        nonlocal stopped_by
        stopped_by = signal.SIGTERM
        signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, terminate)
    try:
        code = run(sys.argv[1:])
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        code = 128 + stopped_by
    sys.exit(code)


def _version() -> str:
    from importlib.metadata import version

    return version("skill-eval-inspect")
