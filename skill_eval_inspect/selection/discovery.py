"""Which skills a command is about, when it is given several or a parent folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from skill_eval_inspect.config.settings import CONFIG_FILE
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.walking import real
from skill_eval_inspect.suite import layout
from skill_eval_inspect.text.quoting import located


def skill_folders(paths: Sequence[Path]) -> list[Path]:
    """Each skill once, a parent folder standing for its direct children. No path at all means the current folder.

    A path that is neither is passed on, so that loading it says what is wrong.
    """
    found: dict[Path, Path] = {}
    for path in paths or [Path()]:
        inside = [] if _is_skill(path) else [child for child in layout.children(path) if _is_skill(child)]
        for folder in inside or [path]:
            found.setdefault(real(folder), folder)
    return list(found.values())


def workspace_of(folder: Path, folders: Sequence[Path], given: Path | None) -> Path | None:
    """Several skills under one `--workspace` each get a folder in it."""
    if not given or len(folders) == 1:
        return given
    name = real(folder).name
    # Some file systems ignore case.
    if twins := [other for other in folders if other != folder and real(other).name.lower() == name.lower()]:
        raise InputError(
            f"--workspace: {located(folder)} and {located(twins[0])} would share {located(given / name)}. "
            "Give each a command and a workspace of its own, or drop --workspace."
        )
    return given / name


def _is_skill(path: Path) -> bool:
    if layout.skill_file_in(path) or os.path.lexists(path / ".claude-plugin/plugin.json"):
        return True
    # A config may point at a skill file, or be a parent's, shared by its children.
    return os.path.lexists(path / CONFIG_FILE) and not any(map(layout.skill_file_in, layout.children(path)))
