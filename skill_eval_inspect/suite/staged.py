"""Which files are the skill's, and which may reach no sandbox at all."""

import os
import posixpath
import re
from collections.abc import Callable
from functools import cache
from itertools import chain
from pathlib import Path

from skill_eval_inspect.checks.assertions import Command, Fixture
from skill_eval_inspect.checks.kinds import FileEquals
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading import bounds
from skill_eval_inspect.reading.globs import matching
from skill_eval_inspect.reading.notes import Notes
from skill_eval_inspect.reading.walking import is_within, real, walk
from skill_eval_inspect.skill.skill import Skill, Subject
from skill_eval_inspect.suite import layout
from skill_eval_inspect.suite.cases import Suite
from skill_eval_inspect.suite.dialects.suite_reader import read_suite
from skill_eval_inspect.suite.privacy import Privacy, skill_name_in
from skill_eval_inspect.text.quoting import located

_NEVER_STAGED = re.compile(r"\.git|\.env(\..*)?|node_modules|\.venv|PERFORMANCE\.md|skill-eval\.toml")
_SKILL_FOLDERS = ("scripts/", "references/", "reference/", "assets/", "templates/")


def staged_files(config: Config, skill: Skill, suite: Suite | None = None) -> tuple[Fixture, ...]:
    """What of a skill goes into the sandbox, sorted, with `to` relative to the skill's folder.

    Here and below, passing the suite saves reading it again.
    """
    suite, privacy = _suite(config, suite), Privacy(config)
    folder, entry = real(skill.folder), str(real(skill.file))
    current = config.skill_file.parent
    # An old version of the skill is checked out elsewhere, and is held to its own folder.
    boundary = config.repository if folder.is_relative_to(config.repository) else folder
    theirs = {str(path) for path in _suite_files(skill, suite)}
    # An old version or a companion may keep a suite where the current skill has none.
    theirs |= {str(real(path)) for path in layout.top_level_suites(folder)}
    excluded = [glob.lstrip("/") if "/" in glob.rstrip("/") else f"**/{glob}" for glob in config.exclude]
    excluded = [glob.rstrip("/") for glob in excluded]
    # A skill that is itself somebody's fixture or result is still whole.
    enclosed = privacy.covers(str(folder)) or privacy.in_suite_folder(folder)

    def skip(relative: str, path: str) -> bool:
        parent, name = posixpath.split(relative)
        if relative == skill.file.name:
            return False
        if name == layout.EVALS and (not parent or layout.skill_file_in(folder / parent)):
            return True
        if _NEVER_STAGED.fullmatch(name) or relative == f"{skill.name}-workspace" or path in theirs:
            return True
        if layout.is_results(path):
            return True
        if not enclosed and (privacy.covers(path) or is_within(path, folder / layout.EVALS)):
            return True
        # An old version keeps its suite and results where the current one does.
        if folder != current and privacy.forbids(str(current / relative)):
            return True
        return any(matching(glob, [relative]) for glob in excluded)

    found = list(walk(folder, boundary, skip))
    for file in found:
        if not is_within(file.real, boundary) and not (file.real == entry and boundary == folder):
            fix = 'Copy what it points to into the skill, or list it under "exclude".'
            raise InputError(f"{located(folder / file.relative)}: the link leads outside {located(boundary)}. {fix}")
    if sum(file.size for file in found) > bounds.FILE_BYTES:
        limit = bounds.FILE_BYTES // 10**9
        raise InputError(
            f'{located(folder)}: the skill is over {limit} GB. List what it does not need under "exclude".'
        )
    return tuple(Fixture(source=Path(file.real), to=file.relative) for file in sorted(found))


def private_paths(config: Config, suite: Suite | None = None) -> Callable[[Path], bool]:
    """True for a host path that no sandbox or image may get by way of a folder, a glob or a build context."""
    privacy, hidden = Privacy(config), {str(path) for path in _hidden_files(_suite(config, suite))}

    def is_private(path: Path) -> bool:
        resolved = os.path.realpath(path)
        return resolved in hidden or privacy.covers(resolved)

    return is_private


def skill_paths(config: Config, subject: Subject, suite: Suite | None = None) -> Callable[[Path], bool]:
    """True for the files of any skill or companion, for any copy of one's SKILL.md, and for a namesake's files."""
    suite, skills = _suite(config, suite), (*subject.skills, *subject.companions)
    files = [file for skill in skills for file in staged_files(config, skill, suite)]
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
        # One that holds the skill under test is a whole project, which the baseline needs the rest of.
        relative = path[len(copy) + 1 :].replace(os.sep, "/")
        return not is_within(str(config.folder), copy) or relative in places or relative.startswith(_SKILL_FOLDERS)

    def is_the_skills(path: Path) -> bool:
        resolved = os.path.realpath(path)
        try:
            return (
                resolved in own or in_a_copy(resolved) or (path.stat().st_size in sizes and path.read_bytes() in texts)
            )
        except OSError:
            return False

    return is_the_skills


def _suite(config: Config, suite: Suite | None) -> Suite:
    return suite or read_suite(config, Notes())


def _hidden_files(suite: Suite) -> set[Path]:
    checks = (check for case in suite.cases for check in case.assertions if isinstance(check, Command))
    solutions = (case.solution for case in suite.cases if case.solution)
    return {file.source for holder in chain(checks, solutions) for file in holder.files}


def _suite_files(skill: Skill, suite: Suite) -> set[Path]:
    """The fixtures and check files that lie in the skill's folder and are no part of the skill.

    A suite may also list the skill's own files. Those are in a folder that the specification gives to skills, or are
    named by the skill, or come with a SKILL.md in one sweep.
    """
    folder, entry = real(skill.folder), real(skill.file)
    files = _hidden_files(suite)
    for case in suite.cases:
        files.update(c.expected_file.source for c in case.assertions if isinstance(c, FileEquals) and c.expected_file)
        if entry not in (sources := {fixture.source for fixture in case.fixtures}):
            files |= sources

    def is_the_skills(relative: str) -> bool:
        top, slash, _ = relative.partition("/")
        return relative.startswith(_SKILL_FOLDERS) or relative in skill.body or f"`{top}{slash}`" in skill.body

    prefix = f"{folder}{os.sep}"
    inside = ((path, str(path).removeprefix(prefix)) for path in files if str(path).startswith(prefix))
    return {path for path, relative in inside if not is_the_skills(relative.replace(os.sep, "/"))}
