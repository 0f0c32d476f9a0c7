"""Runs one command on all the skills that it was given, at once and under one budget, and gives one exit code."""

import json
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal, Protocol

from pydantic import ValidationError

from skill_eval_inspect.cli.display import show, show_batch
from skill_eval_inspect.cli.flags import CommonFlags
from skill_eval_inspect.config.options import Options
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.engine.jobs import Job, together
from skill_eval_inspect.engine.runner import Runner
from skill_eval_inspect.errors import InputError, NewSkillError, NotInvocableError, SkillEvalError
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.records.gates import Gates
from skill_eval_inspect.reports.progress import Progress
from skill_eval_inspect.selection.changes import changed_since
from skill_eval_inspect.selection.discovery import skill_folders, workspace_of
from skill_eval_inspect.suite.loading import load_config, load_subject


class CommandResult(Protocol):
    @property
    def exit_code(self) -> int: ...

    def model_dump(self, *, mode: str) -> dict[str, Any]: ...


MakeJob = Callable[[Config, Options, Observer, Ledger], Job[CommandResult]]


def without_runs(work: Callable[[Config, Options], CommandResult]) -> MakeJob:
    """A command that calls no model, such as a dry run, as a job."""

    def job(config: Config, options: Options, observer: Observer, ledger: Ledger) -> Job[CommandResult]:
        yield from ()
        return work(config, options)

    return job


def for_each(
    skills: Sequence[Path],
    flags: CommonFlags,
    make_job: MakeJob,
    *,
    needs: Literal["suite", "triggers"] | None = "suite",
    **defaults: Any,
) -> int:
    """Among several skills, a bad one stops only itself, and one that lacks what the command `needs` is skipped.

    The flags win over `defaults`.
    """
    options, folders = _options(flags, defaults), skill_folders(skills)
    alone = folders == list(skills or [Path()]) and len(folders) == 1
    configs, failed = _configs(folders, flags, alone=alone)
    ready = {name: config for name, config in configs.items() if alone or not needs or getattr(config, needs)}
    rows: dict[str, CommandResult | str] = dict.fromkeys(configs, f"skipped: no {needs}")
    # Whatever a library prints must not get into the document.
    with redirect_stdout(sys.stderr), Progress() as observer:
        runner = Runner(options, observer)
        outcomes = runner.run(
            together([make_job(config, options, observer, runner.ledger) for config in ready.values()])
        )
    for (name, config), outcome in zip(ready.items(), outcomes, strict=True):
        if not isinstance(outcome, SkillEvalError):
            rows[name] = outcome
            if not flags.json:
                show(outcome, config)
        elif isinstance(outcome, NotInvocableError):
            rows[name] = f"skipped: {outcome}"
        elif alone:
            raise outcome
        elif isinstance(outcome, NewSkillError) and not _has_minimum(options.gates_of_run(config.gates)):
            rows[name] = "skipped: new, so it has nothing to regress from"
        else:
            failed[name] = outcome
    rows |= {name: f"error: {error}" for name, error in failed.items()}
    results = [row for row in rows.values() if not isinstance(row, str)]
    if flags.json:
        documents = [result.model_dump(mode="json") for result in results]
        print(json.dumps(documents[0] if alone and documents else documents, indent=2))
    if not len(rows) == len(results) == 1:
        show_batch(rows, sys.stderr if flags.json else sys.stdout)
    if failed:
        return 3 if results else max(error.exit_code for error in failed.values())
    return max((result.exit_code for result in results), default=0)


def _has_minimum(gates: Gates) -> bool:
    """Whether skipping a skill would let it past a gate."""
    return gates.min_pass_rate is not None or gates.min_lift is not None


def _configs(
    folders: Sequence[Path], flags: CommonFlags, *, alone: bool
) -> tuple[dict[str, Config], dict[str, SkillEvalError]]:
    """The config of each skill that can be read, and the error of each that cannot, by name."""
    triggers = getattr(flags, "triggers", None)
    if len(folders) > 1 and (flags.suite or triggers):
        raise InputError("--suite and --triggers name one skill's file, so they cannot go with several skills.")
    configs: dict[str, Config] = {}
    failed: dict[str, SkillEvalError] = {}
    for folder in folders:
        workspace = workspace_of(folder, folders, flags.workspace)
        try:
            config = load_config(folder, suite=flags.suite, triggers=triggers, workspace=workspace)
            name = load_subject(config).name
        except InputError as error:
            if alone:
                raise
            failed[str(folder)] = error
        else:
            configs[str(folder) if name in configs else name] = config
    if flags.changed:
        changed = changed_since(flags.changed, list(configs.values()))
        configs = {name: config for name, config in configs.items() if config in changed}
    return configs, failed


def _options(flags: CommonFlags, defaults: dict[str, Any]) -> Options:
    given = {name: value for name, value in vars(flags).items() if value is not None}
    try:
        gates = Gates(**{name: value for name, value in given.items() if name in Gates.model_fields})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"--{str(first['loc'][0]).replace('_', '-')}: {first['msg']}.") from None
    return Options(**defaults | {f.name: given[f.name] for f in fields(Options) if f.name in given}, gates=gates)
