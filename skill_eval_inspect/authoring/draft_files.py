"""Writes drafted cases as a suite, with their fixtures."""

import os
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from skill_eval_inspect.authoring.draft_trials import TriedCase
from skill_eval_inspect.authoring.starter import SUITE_FILE, DraftFile, create, write_draft
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.suite import layout


def write_cases(config: Config, name: str, cases: Sequence[TriedCase], model: str) -> tuple[DraftFile, list[Path]]:
    """Returns the suite's file, and the new folder of each case that has fixtures."""
    written, folders = [], []
    for number, case in enumerate(cases, 1):
        fixtures = {}
        if case.files:
            folder = _write_fixtures(config, case, model)
            fixtures = {path: (folder / path).relative_to(config.folder).as_posix() for path in case.files}
            folders.append(folder)
        written.append(case.drafted.written(number, fixtures))
    note = f"Model-written, by {model}, with its fixtures, and not reviewed. Read each case before you trust a score."
    return write_draft(config, SUITE_FILE, {"skill_name": name, "note": note, "evals": written}), folders


def _write_fixtures(config: Config, case: TriedCase, model: str) -> Path:
    first = layout.evals_folder(config.folder) / "files" / case.drafted.folder_name
    choices = (first.with_name(f"{first.name}-{n}") if n > 1 else first for n in count(1))
    folder = next(choice for choice in choices if not os.path.lexists(choice))
    for path, content in case.files.items():
        create(folder / path, content, config)
    if script := case.drafted.fixture_script:
        header = f"# Model-written, by {model}. It made the files in {folder.name}/, and is not run again.\n"
        create(folder.with_name(f"{folder.name}.sh"), header + script + "\n", config)
    return folder
