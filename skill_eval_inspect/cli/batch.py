"""Runs one command over each skill that it was given, under one budget, and ends with one exit code."""

import json
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Protocol, TypeVar

from pydantic import ValidationError

from skill_eval_inspect.cli.display import show, show_batch
from skill_eval_inspect.cli.flags import ModelFlags
from skill_eval_inspect.config.options import Options
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import InputError, NewSkillError, NotInvocableError, SkillEvalError
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.records.gates import Gates
from skill_eval_inspect.reports.progress import Progress
from skill_eval_inspect.selection.changes import changed_since
from skill_eval_inspect.selection.discovery import skill_folders, workspace_of
from skill_eval_inspect.suite.loading import load_config, load_subject, load_suite, load_triggers

R = TypeVar("R")


class Result(Protocol):
    @property
    def exit_code(self) -> int: ...

    def model_dump(self, *, mode: str) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Job:
    config: Config
    options: Options
    observer: Progress
    ledger: Ledger

    def call(self, verb: Callable[..., R]) -> R:
        return verb(self.config, self.options, observer=self.observer, ledger=self.ledger)


def for_each(
    skills: Sequence[Path],
    flags: ModelFlags,
    work: Callable[[Job], Result],
    *,
    needs: str | None = "suite",
    **defaults: Any,
) -> int:
    """Among several skills, one whose config lacks what the command `needs` is skipped. Flags win over `defaults`."""
    options, folders = _options(flags, defaults), skill_folders(skills)
    alone = folders == list(skills or [Path()]) and len(folders) == 1
    configs = _configs(folders, flags)
    for config in configs if needs and not alone else ():
        # Bad input in any of them stops the command before money is spent on the others.
        if getattr(config, needs or ""):
            (load_suite if needs == "suite" else load_triggers)(config)
    ledger, rows = Ledger(options.max_cost), dict[str, Result | str]()
    for config in configs:
        name = load_subject(config).name
        name = str(config.folder) if name in rows else name
        if not alone and needs and getattr(config, needs) is None:
            rows[name] = f"skipped: no {needs}"
            continue
        try:
            if rows:
                # A spent budget or a rejected key would only leave the rest an iteration full of errors.
                ledger.check()
            # Whatever a library prints must not get into the document.
            with redirect_stdout(sys.stderr), Progress() as observer:
                rows[name] = result = work(Job(config, options, observer, ledger))
        except NotInvocableError as error:
            rows[name] = f"skipped: {error}"
            continue
        except SkillEvalError as error:
            if alone:
                raise
            is_new = isinstance(error, NewSkillError) and not _has_minimum(config, options)
            rows[name] = "skipped: new, so it has nothing to regress from" if is_new else f"error: {error}"
            continue
        if not flags.json:
            show(result, config)
    results = [row for row in rows.values() if not isinstance(row, str)]
    if flags.json:
        documents = [result.model_dump(mode="json") for result in results]
        print(json.dumps(documents[0] if alone and documents else documents, indent=2))
    if not len(rows) == len(results) == 1:
        show_batch(rows, sys.stderr if flags.json else sys.stdout)
    failed = any(isinstance(row, str) and row.startswith("error") for row in rows.values())
    return (3 if results else 2) if failed else max((result.exit_code for result in results), default=0)


def _has_minimum(config: Config, options: Options) -> bool:
    """Whether skipping the skill would let it past a gate. The config's gates are not for `iterate`."""
    gates = options.gates_over(config.gates if options.tier == "large" else Gates())
    return gates.min_pass_rate is not None or gates.min_lift is not None


def _configs(folders: Sequence[Path], flags: ModelFlags) -> list[Config]:
    triggers = getattr(flags, "triggers", None)
    if len(folders) > 1 and (flags.suite or triggers):
        raise InputError("--suite and --triggers name one skill's file, so they cannot go with several skills.")
    configs = [
        load_config(
            folder,
            suite=flags.suite,
            triggers=triggers,
            workspace=workspace_of(folder, folders, flags.workspace),
        )
        for folder in folders
    ]
    for config in configs:
        load_subject(config)
    return changed_since(flags.changed, configs) if flags.changed else configs


def _options(flags: ModelFlags, defaults: dict[str, Any]) -> Options:
    given = {name: value for name, value in vars(flags).items() if value is not None}
    try:
        gates = Gates(**{name: value for name, value in given.items() if name in Gates.model_fields})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"--{str(first['loc'][0]).replace('_', '-')}: {first['msg']}.") from None
    return Options(**defaults | {f.name: given[f.name] for f in fields(Options) if f.name in given}, gates=gates)
