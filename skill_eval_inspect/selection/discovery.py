"""Which skills a command is about, when it is given several or a parent folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from skill_eval_inspect.config.settings import CONFIG_FILE
from skill_eval_inspect.config.settings_file import find_settings
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.walking import children, real
from skill_eval_inspect.skill.plugin import MANIFEST, manifest_in
from skill_eval_inspect.skill.skill_file import skill_file_in
from skill_eval_inspect.suite import layout
from skill_eval_inspect.text.quoting import located

_DEEPEST = 8
_HIDDEN_HOMES = (".claude/skills", ".agents/skills", ".codex/skills", ".github/skills", ".curated", ".experimental")
_NO_SKILLS_INSIDE = (layout.EVALS, "fixtures", "testdata", "node_modules")
"""A SKILL.md below one of these is somebody's test data or dependency."""


def skill_folders(paths: Sequence[Path]) -> list[Path]:
    """Each skill once. A parent folder stands for the skills below it, and no path at all means the current folder.

    A path that holds no skill is passed on, so that loading it says what is wrong.
    """
    found: dict[Path, Path] = {}
    for path in paths or [Path()]:
        for folder in _skills_in(path) or [path]:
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


def _skills_in(folder: Path, depth: int = 0) -> list[Path]:
    """The folder itself if it is a skill or a plugin, or else those at any depth below it."""
    if skill_file_in(folder):
        return [folder]
    if manifest := manifest_in(folder):
        return _plugin_or_its_skills(folder, named=depth == 0 and manifest == folder / MANIFEST)
    inside = [*children(folder), *(folder / name for name in _HIDDEN_HOMES)] if depth < _DEEPEST else []
    below = [skill for child in inside if _may_hold_skills(child) for skill in _skills_in(child, depth + 1)]
    # A config with no skill below it may point at a skill file of another name.
    return below or ([folder] if os.path.lexists(folder / CONFIG_FILE) else [])


def _plugin_or_its_skills(folder: Path, named: bool) -> list[Path]:
    """A plugin with no suite stands for its skills, unless it was asked for by name and shares no config with them."""
    try:
        settings = find_settings(real(folder))
        skills = [file.parent for file in layout.plugin_skills(folder)]
        has_suite = layout.find_suite(folder) or (settings.settings.suite and not settings.is_shared)
    except InputError:
        # Loading the plugin will say what is wrong.
        return [folder]
    return [folder] if has_suite or not skills or (named and not settings.is_shared) else skills


def _may_hold_skills(path: Path) -> bool:
    if not os.path.isdir(path):  # noqa: PTH112
        return False
    if skill_file_in(path):
        return True
    # A link is followed only straight to a skill, so that a search cannot go round in a circle.
    is_generated = layout.is_results(str(path)) or os.path.lexists(path / "pyvenv.cfg")
    return (
        path.name not in _NO_SKILLS_INSIDE and not is_generated and (not path.is_symlink() or bool(manifest_in(path)))
    )
