"""Turns the entries of `files` into the regular files that they stand for."""

import os
import posixpath
import re
from collections.abc import Iterable
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

from skill_eval_inspect.checks.assertions import Fixture
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading import bounds
from skill_eval_inspect.reading.documents import Fields, Node
from skill_eval_inspect.reading.globs import is_glob, matching, workspace_path
from skill_eval_inspect.reading.notes import Notes
from skill_eval_inspect.reading.walking import Found, is_within, real, walk
from skill_eval_inspect.suite.privacy import Privacy, is_env_file
from skill_eval_inspect.text.quoting import located, quoted
from skill_eval_inspect.text.suggestions import nearest

# Comparing paths is slow, and a suite may miss thousands.
_MOST_SUGGESTIONS_TRIED = 2_000
_MOST_SUGGESTIONS_MADE = 10


class Unrunnable(Exception):
    """One case cannot run, and the others can."""


class Listed(NamedTuple):
    """What one entry of `files` stands for."""

    fixtures: tuple[Fixture, ...]
    size: int
    swept: bool
    """Found through a folder or a glob, and not by name."""
    folders: tuple[str, ...] = ()
    """Where its empty folders go."""


class FixtureFinder:
    def __init__(self, config: Config, notes: Notes) -> None:
        self._config, self._notes = config, notes
        self.privacy = Privacy(config)
        self._listed: dict[tuple[tuple[Path, ...], str, str | None], Listed] = {}
        self._nearby: dict[Path, list[str]] = {}
        self._missed = 0
        suite = config.suite or config.folder
        home = real(suite if suite.is_dir() else suite.parent)
        # Only the command line can name a suite outside the repository, and that vouches for its folder.
        self._outside = None if home.is_relative_to(config.repository) else home

    def entry(self, node: Node, root: Path | None = None) -> Listed:
        """Looks under `root`, or else in the usual places. Raises Unrunnable if nothing is there."""
        to = None
        if isinstance(node.value, dict):
            fields = Fields(node)
            source, target = fields.first("from", "source", "src", "path"), fields.first("to", "dest", "target")
            if not source:
                raise node.error('needs "from": a file, folder or glob to copy.')
            self._notes.unused(fields, ("description",), advice="")
            try:
                to = workspace_path(target.text()) if target else None
            except ValueError as error:
                raise node.error(f'has a "to" that {error}.') from None
            node = source
        key = ((root,) if root else self._roots(node), node.text().strip().replace("\\", "/"), to)
        if key not in self._listed:
            self._listed[key] = self._expand(node, *key)
        return self._listed[key]

    def file(self, node: Node) -> Fixture | None:
        """The one file that a text names, if it names one."""
        path = node.text().strip()
        if not path or "\n" in path or Path(path).is_absolute():
            return None
        if not any(os.path.isfile(root / path) for root in self._roots(node)):  # noqa: PTH113
            return None
        return self.entry(node).fixtures[0]

    def is_folder(self, node: Node) -> bool:
        """Whether a text names a folder in one of the places where fixtures are looked for."""
        return any(os.path.isdir(root / node.text().strip()) for root in self._roots(node))  # noqa: PTH112

    def missing(self, node: Node, advice: str = "") -> Unrunnable:
        path = node.text().strip()
        if node.document.file.parent not in self._nearby:
            self._nearby[node.document.file.parent] = self._files_near(node.document.file.parent)
        self._missed += 1
        nearby = self._nearby[node.document.file.parent] if self._missed <= _MOST_SUGGESTIONS_MADE else []
        same_name = [other for other in nearby if posixpath.basename(other).lower() == posixpath.basename(path).lower()]
        meant = nearest(path, same_name, 0) or nearest(path, nearby, 0.85)
        fix = (f"Did you mean {quoted(meant)}?" if meant else "Add it, or correct the path.") + advice
        return Unrunnable(node.say(f"{quoted(path)} {'matches no file' if is_glob(path) else 'does not exist'}. {fix}"))

    def _roots(self, node: Node) -> tuple[Path, ...]:
        config, home = self._config, real(node.document.file.parent)
        return tuple(dict.fromkeys([config.file_root, config.folder, home, home.parent, config.repository]))

    def _boundary(self, path: Path) -> Path | None:
        return next((top for top in (self._config.repository, self._outside) if top and path.is_relative_to(top)), None)

    def _expand(self, node: Node, roots: tuple[Path, ...], path: str, to: str | None) -> Listed:
        fixed = "/".join(takewhile(lambda part: not is_glob(part), path.split("/")))
        if re.match(r"[a-zA-Z][\w+.-]+://", path):
            raise Unrunnable(node.say(f"{quoted(path)} is a URL, which is never fetched. Save it beside the suite."))
        roots = () if re.match(r"~/|[a-zA-Z]:/", path) else roots
        escapes = not any(self._boundary(real(root / fixed)) for root in roots)
        for root in roots:
            exact = os.path.lexists(root / path)
            listed, pattern = (path, "") if exact else (fixed, path.removeprefix(fixed).lstrip("/"))
            source = real(root / listed)
            if not (boundary := self._boundary(source)):
                escapes = escapes or (os.path.lexists(root / listed) and self._boundary(root) is not None)
                continue
            landing = to or _landing(listed, source, root)
            if exact and os.path.isfile(source):  # noqa: PTH113
                into = to is not None and (to == "." or to.endswith("/"))
                return self._named(node, source, posixpath.join(landing, Path(path).name) if into else landing)
            if (exact or pattern) and os.path.isdir(source):  # noqa: PTH112
                found, empty = self._swept(node, source, pattern, boundary)
                if found or exact:
                    files = (
                        Fixture(source=Path(f.real), to=posixpath.normpath(f"{landing}/{f.relative}")) for f in found
                    )
                    folders = tuple(posixpath.normpath(f"{landing}/{folder}") for folder in empty)
                    return Listed(tuple(files), sum(file.size for file in found), swept=True, folders=folders)
        if escapes:
            raise self._escape(node, path)
        raise self.missing(node)

    def _named(self, node: Node, source: Path, to: str) -> Listed:
        made_for_the_case = is_env_file(source.name) and self.privacy.in_suite_folder(source)
        if self.privacy.forbids(str(source)) and not made_for_the_case:
            raise node.error(
                f"{quoted(node.value)} is the suite, its config, a result or a secret, which no agent may see. "
                "Remove it, or make a stand-in under evals/files/."
            )
        if not made_for_the_case and self.privacy.covers(str(source)):
            self._notes.warn(
                node.say(f"{quoted(node.value)} looks like a suite or results, and may give answers away.")
            )
        if not os.access(source, os.R_OK):
            raise Unrunnable(node.say(f"{quoted(node.value)} cannot be read. Check its permissions."))
        return Listed((Fixture(source=source, to=posixpath.normpath(to)),), source.stat().st_size, swept=False)

    def _swept(self, node: Node, folder: Path, pattern: str, boundary: Path) -> tuple[list[Found], list[str]]:
        def private(relative: str, path: str) -> bool:
            covered = self.privacy.covers(path)
            if covered and is_env_file(posixpath.basename(relative)) and self.privacy.in_suite_folder(path):
                self._notes.warn(node.say(f"leaves out {quoted(relative)}. List it by name to give it to the agent."))
            return covered

        depth = pattern.count("/") + 1 if pattern and "**" not in pattern else bounds.NESTING
        empty: list[str] = []
        found = list(walk(folder, boundary, private, depth, empty.append))
        if pattern:
            wanted = set(matching(pattern, (file.relative for file in found)))
            found = [file for file in found if file.relative in wanted]
        elif not found:
            self._notes.warn(node.say(f"{quoted(node.value)} holds no file that the agent may see."))
        for file in found:
            if not is_within(file.real, boundary):
                raise self._escape(node, posixpath.join(located(folder), file.relative))
        return found, [] if pattern else empty

    def _escape(self, node: Node, path: str) -> InputError:
        top = located(self._config.repository)
        return node.error(f"{quoted(path)} leads outside {top}. Copy the file to evals/files/ and list that.")

    def _files_near(self, home: Path) -> list[str]:
        def skip(relative: str, path: str) -> bool:
            return relative.endswith("node_modules") or self.privacy.covers(path)

        prefix = home.relative_to(self._config.folder) if home.is_relative_to(self._config.folder) else Path()
        try:
            found = islice(walk(home, home, skip), _MOST_SUGGESTIONS_TRIED)
            return [posixpath.normpath(f"{prefix.as_posix()}/{file.relative}") for file in found]
        except InputError:
            return []


def merged(entries: Iterable[Listed], node: Node) -> tuple[Fixture, ...]:
    """One file for each place in the workspace. A later entry is laid over an earlier one."""
    entries = list(entries)
    placed = {fixture.to: fixture for entry in entries for fixture in entry.fixtures}
    if len(placed) > bounds.FILES or sum(entry.size for entry in entries) > bounds.FILE_BYTES:
        limit = f"{bounds.FILES:,} files or {bounds.FILE_BYTES // 10**9} GB"
        raise node.error(f'has fixtures of more than {limit}. List fewer, or make them in "setup".')
    for folder in {posixpath.dirname(to) for to in placed}:
        while folder:
            if folder in placed:
                raise node.error(f'puts both a file and a folder at {quoted(folder)}. End a folder\'s "to" with "/".')
            folder = posixpath.dirname(folder)
    return tuple(placed.values())


def _landing(listed: str, source: Path, root: Path) -> str:
    """The path as listed, less whatever would take it out of the workspace."""
    if Path(listed).is_absolute():
        return source.relative_to(root).as_posix() if source.is_relative_to(root) else source.name
    return "/".join(part for part in posixpath.normpath(listed).split("/") if part != "..") or "."
