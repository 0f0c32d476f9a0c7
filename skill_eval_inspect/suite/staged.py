"""Which files of a skill or plugin go into the sandbox, and which files may reach no sandbox at all."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

from skill_eval_inspect.checks.assertions import Fixture
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.config.settings_file import declared_paths
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading import bounds
from skill_eval_inspect.reading.globs import matching
from skill_eval_inspect.reading.notes import Notes
from skill_eval_inspect.reading.walking import is_within, real, walk
from skill_eval_inspect.skill.plugin import Plugin
from skill_eval_inspect.skill.skill import Skill, Subject, read_skill
from skill_eval_inspect.suite import layout
from skill_eval_inspect.suite.backups import Backups
from skill_eval_inspect.suite.cases import Suite
from skill_eval_inspect.suite.credentials import is_credential
from skill_eval_inspect.suite.dialects.suite_reader import read_suite
from skill_eval_inspect.suite.ignoring import IgnoreRules
from skill_eval_inspect.suite.privacy import Privacy, skill_name_in, suites_of
from skill_eval_inspect.text.quoting import located

_NEVER_STAGED = re.compile(r"\.git|node_modules|\.venv|PERFORMANCE\.md|skill-eval\.toml")
_SKILL_FOLDERS = ("scripts/", "references/", "reference/", "assets/", "templates/")


def staged_files(config: Config, skill: Skill, suite: Suite | None = None) -> tuple[Fixture, ...]:
    """The files of a skill that go into the sandbox, sorted, with `to` relative to the skill's folder.

    The skill may be an old version in another folder. Here and below, passing the suite saves reading it again.
    """
    return _files(config, real(skill.folder), skill.name, [skill], _suite(config, suite))


def plugin_files(config: Config, plugin: Plugin, suite: Suite | None = None) -> tuple[Fixture, ...]:
    """The files of a whole plugin that go into the sandbox, its skills included, with `to` relative to its root."""
    skills = [read_skill(file) for file in plugin.skill_files]
    return _files(config, real(plugin.folder), plugin.name, skills, _suite(config, suite))


def private_paths(config: Config, suite: Suite | None = None) -> Callable[[Path], bool]:
    """A test for the host paths that no sandbox or image may get by way of a folder, a glob or a build context."""
    suite, privacy = _suite(config, suite), Privacy(config)
    held_back, backups = {path for case in suite.cases for path in case.held_back}, Backups(suite.cases)

    def is_private(path: Path) -> bool:
        resolved = real(path)
        if not held_back.isdisjoint((resolved, *resolved.parents)) or privacy.covers(str(resolved)):
            return True
        return backups.holds_answers(str(resolved))

    return is_private


def skill_paths(config: Config, subject: Subject, suite: Suite | None = None) -> Callable[[Path], bool]:
    """A test for the subject's own files, its companions', any copy of a SKILL.md, and a second copy of a skill."""
    suite, skills = _suite(config, suite), (*subject.skills, *subject.companions)
    files = [file for skill in skills for file in staged_files(config, skill, suite)]
    files += plugin_files(config, subject.plugin, suite) if subject.plugin else ()
    own, places = {str(file.source) for file in files}, {file.to for file in files}
    names, folders = {skill.name for skill in skills}, {str(real(skill.folder)) for skill in skills}
    texts = {skill.file.read_bytes() for skill in skills}
    sizes = {len(text) for text in texts}

    @cache
    def copy_around(folder: str) -> str | None:
        if not folder or folder in folders:
            return None
        return folder if skill_name_in(folder) in names else copy_around(folder.rpartition(os.sep)[0])

    def in_a_copy(path: str) -> bool:
        if not (copy := copy_around(path.rpartition(os.sep)[0])):
            return False
        # A copy that holds the skill under test is a whole project, whose other files are not the skill's.
        relative = path[len(copy) + 1 :].replace(os.sep, "/")
        return not is_within(str(config.folder), copy) or relative in places or relative.startswith(_SKILL_FOLDERS)

    def is_the_skills(path: Path) -> bool:
        resolved = os.path.realpath(path)
        if resolved in own or in_a_copy(resolved):
            return True
        return os.path.isfile(path) and path.stat().st_size in sizes and path.read_bytes() in texts  # noqa: PTH113

    return is_the_skills


def _suite(config: Config, suite: Suite | None) -> Suite:
    return suite or read_suite(config, Notes())


def _files(config: Config, folder: Path, name: str, skills: Sequence[Skill], suite: Suite) -> tuple[Fixture, ...]:
    today, privacy, backups = _todays_folder(config, folder), Privacy(config), Backups(suite.cases)
    # An old version that is checked out elsewhere is held to its own folder.
    boundary = config.repository if folder.is_relative_to(config.repository) else folder
    entries = {os.path.relpath(real(skill.folder) / skill.file.name, folder).replace(os.sep, "/") for skill in skills}
    rules = IgnoreRules(folder, boundary, entry=min(entries, default=""), tracked_in=today)
    homes = dict.fromkeys([folder, *(real(skill.folder) for skill in skills)])
    withheld = {str(path) for home in homes for path in _kept_for_evals(config, home, boundary, skills)}
    withheld |= {str(path) for path in _suite_files(suite, today, folder, skills)}
    excluded = [(glob.lstrip("/") if "/" in glob.rstrip("/") else f"**/{glob}").rstrip("/") for glob in config.exclude]
    # A skill that lies among results, as an old version may, is still staged whole.
    among_results = privacy.forbids(str(folder)) or privacy.is_other_suite(str(folder))

    def skip(relative: str, path: str) -> bool:
        if relative in entries:
            return False
        return (
            _NEVER_STAGED.fullmatch(posixpath.basename(relative)) is not None
            or relative == f"{name}-workspace"
            or not withheld.isdisjoint(_up_to(path, folder))
            or layout.is_results(path)
            or is_credential(path)
            or is_credential(os.path.normpath(relative))
            or (not among_results and privacy.covers(path))
            or (folder != today and privacy.forbids(str(today / relative)))
            or any(matching(glob, [relative]) for glob in excluded)
            or (rules.ignores(f"{relative}/" if os.path.isdir(path) else relative) and not holds_an_entry(relative))  # noqa: PTH112
            or (is_within(path, boundary) and backups.holds_answers(path))
        )

    def holds_an_entry(relative: str) -> bool:
        return any(entry.startswith(f"{relative}/") for entry in entries)

    found = list(walk(folder, boundary, skip))
    for file in found:
        if not is_within(file.real, boundary) and not (file.relative in entries and boundary == folder):
            fix = 'Copy what it points to into the skill, or list it under "exclude".'
            raise InputError(f"{located(folder / file.relative)}: the link leads outside {located(boundary)}. {fix}")
    if sum(file.size for file in found) > bounds.FILE_BYTES:
        limit = f"{bounds.FILE_BYTES // 10**9} GB"
        raise InputError(f'{located(folder)}: the skill is over {limit}. List what it does not need under "exclude".')
    return tuple(Fixture(source=Path(file.real), to=file.relative) for file in sorted(found))


def _up_to(path: str, top: Path) -> Iterable[str]:
    """The path and its parents, short of any that holds `top`."""
    while path and not is_within(str(top), path):
        yield path
        path = path.rpartition(os.sep)[0]


def _todays_folder(config: Config, folder: Path) -> Path:
    """The folder itself, unless it is an old version: then the folder where that skill is now."""
    skills = [file.parent for file in (config.skill_file, *layout.plugin_skills(config.folder))]
    current = [*skills, config.folder, *(path.parent if path.is_file() else path for path in config.companions)]
    if folder in current:
        return folder
    return next((other for other in current if other.name == folder.name), config.skill_file.parent)


def _kept_for_evals(config: Config, folder: Path, boundary: Path, skills: Sequence[Skill]) -> set[Path]:
    """What a folder's own config and suites keep in it. They may differ from the ones that this command uses."""
    kept = {*map(Path, suites_of(folder)), *declared_paths(folder, "workspace")}
    kept |= {real(folder / layout.EVALS), real(layout.evals_folder(folder))}
    for source in filter(None, dict.fromkeys([*declared_paths(folder, "suite"), layout.find_suite(folder)])):
        if source != config.suite and source.is_relative_to(boundary):
            root = next(iter(declared_paths(folder, "file_root")), folder)
            own = config.model_copy(
                update={"folder": folder, "repository": boundary, "suite": source, "file_root": root}
            )
            kept |= _suite_files(read_suite(own, Notes()), folder, folder, skills)
    return kept


def _suite_files(suite: Suite, written_for: Path, folder: Path, skills: Sequence[Skill]) -> set[Path]:
    """The files of a suite that lie in a skill's folder: what checks hold back, and the fixtures beside the suite.

    The suite was written for one version of the skill, and the result is in `folder`, which may be another. A file
    that a SKILL.md names is the skill's own, whatever else it is used for.
    """
    files = {path for case in suite.cases for path in case.held_back}
    home = real(suite.source if suite.source.is_dir() else suite.source.parent)
    top = home.relative_to(written_for).parts[:1] if home.is_relative_to(written_for) else ()
    # All of evals/ is left out anyway, and the skill's usual folders are its own.
    if top and f"{top[0]}/" not in (f"{layout.EVALS}/", *_SKILL_FOLDERS):
        files |= {file.source for case in suite.cases for file in case.fixtures if is_within(str(file.source), home)}
    moved = {folder / path.relative_to(written_for) if is_within(str(path), written_for) else path for path in files}
    return {path for path in moved if not any(_is_named_by(skill, path) for skill in skills)}


def _is_named_by(skill: Skill, path: Path) -> bool:
    return path.name in skill.body and Path(os.path.relpath(path, real(skill.folder))).as_posix() in skill.body
