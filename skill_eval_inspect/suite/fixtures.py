"""Turns the entries of `files` into the regular files that they stand for."""

import os
import posixpath
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from skill_eval_inspect.checks.assertions import Fixture
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.reading import bounds
from skill_eval_inspect.reading.documents import Fields, Node
from skill_eval_inspect.reading.globs import glob_depth, matching, workspace_path
from skill_eval_inspect.reading.walking import is_within, real, walk
from skill_eval_inspect.suite.credentials import cleaned_git_config, is_credential, is_env_file
from skill_eval_inspect.suite.fixture_paths import FixturePaths, split_glob
from skill_eval_inspect.suite.ignoring import IgnoreRules
from skill_eval_inspect.suite.privacy import Privacy
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.quoting import located, quoted


class ListedFiles(NamedTuple):
    """What one entry of `files` stands for."""

    fixtures: tuple[Fixture, ...]
    size: int
    by_name: bool
    """False for what a folder or a glob found."""
    folders: tuple[str, ...] = ()
    """Where its empty folders go."""
    rewritten: tuple[tuple[str, str], ...] = ()
    """The path and text of each file that is given with its secrets taken out."""
    warning: str = ""
    """What to say of the entry, after its place."""


class FixtureFinder:
    def __init__(self, config: Config) -> None:
        self._config, self._privacy = config, Privacy(config)
        self.paths = FixturePaths(config, self._privacy)
        self._listed: dict[tuple[tuple[Path, ...], str, str | None], ListedFiles] = {}

    def entry(self, node: Node, root: Path | None = None) -> ListedFiles:
        """Looks under `root`, or else in the usual places. Raises InputError if the entry cannot be used."""
        to, unknown = None, []
        if isinstance(node.value, dict):
            fields = Fields(node)
            node, to = _source_and_target(fields)
            unknown = [quoted(left.path[-1]) for left in fields.unused(("description",))]
        key = ((root,) if root else self.paths.roots(node), node.text().strip().replace("\\", "/"), to)
        if key not in self._listed:
            self._listed[key] = self._expand(node, *key)
        if unknown and not self._listed[key].warning:
            return self._listed[key]._replace(warning=f"has the key {listing(unknown)}, which is not used.")
        return self._listed[key]

    def file(self, node: Node, root: Path | None = None) -> Fixture | None:
        """The one file that a text names, if it names one."""
        path = node.text().strip()
        if not path or "\n" in path or Path(path).is_absolute():
            return None
        if not any(os.path.isfile(home / path) for home in ([root] if root else self.paths.roots(node))):  # noqa: PTH113
            return None
        return self.entry(node, root).fixtures[0]

    def folder(self, node: Node) -> Path | None:
        """The one folder that a text names, if it names one."""
        path, roots = node.text().strip(), self.paths.roots(node)
        if not any(os.path.isdir(root / path) for root in roots):  # noqa: PTH112
            return None
        return real(self.paths.root_of(node, path, roots) / path)

    def _expand(self, node: Node, roots: tuple[Path, ...], path: str, to: str | None) -> ListedFiles:
        if re.match(r"[a-zA-Z][\w+.-]+://", path):
            raise node.error(f"{quoted(path)} is a URL, which is never fetched. Save it beside the suite.")
        if re.match(r"~/|[a-zA-Z]:/", path):
            raise self.paths.outside(node, path)
        root = self.paths.root_of(node, path, roots)
        fixed, pattern = split_glob(root, path)
        source = real(root / fixed)
        landing = to or _landing(fixed, source, root)
        if source.is_dir():
            return self._in_folder(node, source, pattern, landing)
        into = to is not None and (to == "." or to.endswith("/"))
        return self._named(node, source, posixpath.join(landing, Path(path).name) if into else landing)

    def _named(self, node: Node, source: Path, to: str) -> ListedFiles:
        # The keys that pay for the run are kept there, and a stranger's suite must not be able to ask for them.
        users_own_keys = is_env_file(source.name) and self._config.folder.is_relative_to(source.parent)
        if users_own_keys or self._privacy.forbids(str(source)):
            raise node.error(
                f"{quoted(node.value)} is the suite, its config, a result or a secret, which no agent may see. "
                "Remove it, or make a stand-in under evals/files/."
            )
        if not os.access(source, os.R_OK):
            raise node.error(f"{quoted(node.value)} cannot be read. Check its permissions.")
        listed = ListedFiles((Fixture(source=source, to=posixpath.normpath(to)),), source.stat().st_size, by_name=True)
        if self._privacy.is_other_suite(str(source)):
            return listed._replace(warning="is a suite or a result, and may give answers away.")
        return listed

    def _in_folder(self, node: Node, folder: Path, pattern: str, landing: str) -> ListedFiles:
        boundary = self.paths.boundary(folder) or folder
        rules = IgnoreRules(folder, boundary)
        left_out: dict[str, str] = {}

        def skip(relative: str, path: str) -> bool:
            if self._privacy.forbids(path) or self._privacy.is_other_suite(path):
                return True
            spelled = f"{relative}/" if os.path.isdir(path) else relative  # noqa: PTH112
            if is_credential(path) or is_credential(os.path.normpath(relative)) or rules.ignores(spelled):
                left_out[spelled] = path
            return spelled in left_out

        def placed(relative: str) -> str:
            return posixpath.normpath(f"{landing}/{relative}")

        empty: list[str] = []
        found = list(walk(folder, boundary, skip, glob_depth(pattern), empty.append))
        wanted = set(matching(pattern or ".", [*(file.relative for file in found), *left_out]))
        found = [file for file in found if file.relative in wanted]
        for file in found:
            if not is_within(file.real, boundary):
                raise self.paths.outside(node, posixpath.join(located(folder), file.relative))
        cleaned = {name: cleaned_git_config(path) for name, path in left_out.items() if name in wanted}
        warning = "" if found else "holds no file that the agent may see."
        if withheld := [quoted(name) for name, text in cleaned.items() if text is None]:
            warning = (
                f"leaves out {listing(withheld, 3)}, which git ignores or which may hold a key. "
                'To give the agent such a file, list it by name in "files".'
            )
            if not found:
                raise node.error(warning)
        return ListedFiles(
            tuple(Fixture(source=Path(file.real), to=placed(file.relative)) for file in found),
            sum(file.size for file in found),
            by_name=False,
            folders=() if pattern else tuple(map(placed, empty)),
            rewritten=tuple((placed(name), text) for name, text in cleaned.items() if text is not None),
            warning=warning,
        )


def merged(entries: Iterable[ListedFiles], node: Node) -> tuple[Fixture, ...]:
    """One file for each place in the workspace. A later entry replaces an earlier one."""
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


def _source_and_target(fields: Fields) -> tuple[Node, str | None]:
    """`path` is the source when it stands alone, and the target beside a `source`."""
    entry = fields.node
    source, target = fields.first("from", "source", "src", "path"), fields.first("to", "dest", "target", "path")
    if not source:
        raise entry.error('needs "from": a file, folder or glob to copy.')
    try:
        return source, workspace_path(target.text()) if target else None
    except ValueError as error:
        raise entry.error(f'has a "to" that {error}.') from None


def _landing(listed: str, source: Path, root: Path) -> str:
    """The path as listed, without whatever would take it out of the workspace."""
    if Path(listed).is_absolute():
        return source.relative_to(root).as_posix() if source.is_relative_to(root) else source.name
    return "/".join(part for part in posixpath.normpath(listed).split("/") if part != "..") or "."
