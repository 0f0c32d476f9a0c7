"""Compares a workspace at the end of a run with how it started, and copies out only what changed."""

import shlex
import stat
from collections.abc import Sequence

from skill_eval_inspect.checks.paths import entered_folders, every_match, named_folders
from skill_eval_inspect.records.snapshot import (
    DEPENDENCY_FOLDERS,
    TREE,
    File,
    Repository,
    Snapshot,
    Tree,
    in_dependency_folder,
)
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.sandboxes.workspace import EMPTY, Fetched, Listing, Workspace

KEPT_BYTES = 1 << 30
"""How much of one run's changes is copied out, smallest files first. The rest is listed without content."""
WILDCARD_MATCHES = 200
"""How many files are kept from inside dependency folders for a glob that reaches them only by a wildcard."""

_GIT = "git --no-optional-locks -c core.fsmonitor=false -c core.quotePath=false -c safe.directory='*' -C"
_DIVIDER = "--skill-eval--"


class ChangeTracker:
    def __init__(self, workspace: Workspace, store: Store, named: Sequence[str]) -> None:
        """`named` are the globs of the checks that can match inside dependency folders."""
        self._workspace = workspace
        self._store = store
        self._named = tuple(named)
        entered = {folder for glob in named for folder in entered_folders(glob)}
        self._closed = [folder for folder in DEPENDENCY_FOLDERS if folder not in entered]
        self._listing: Listing = {}
        self._tree: Tree = {}
        self._tips: dict[str, str] = {}
        self.behind = False
        """Whether the workspace started with more than the fixtures, so that `catch_up` is needed."""

    def staged(self, fixtures: Tree, listing: Listing) -> None:
        """Starts from the fixtures, whose content is known, so that they need not be copied out again."""
        self._tree = {path: fixtures[path] for path in self._wanted(listing) if path in fixtures}
        self._listing = {path: listing[path] for path in self._tree}
        self.behind = len(self._tree) < len(listing)

    async def catch_up(self) -> None:
        """Adds what `setup` or the image put there to the starting state, since it is not the agent's work."""
        await self._advance(await self._workspace.listing(closed=self._closed))
        for repository in self._repositories():
            self._tips[repository] = await self._git(repository, "rev-parse --all HEAD 2>/dev/null")

    async def finish(self) -> Snapshot:
        """Kills what the agent left running, then records what has changed."""
        before = self._tree
        await self._advance(await self._workspace.listing(closed=self._closed, stop_processes=True))
        changes: dict[str, File | None] = {path: None for path in before if path not in self._tree}
        changes |= {path: file for path, file in self._tree.items() if file is not before.get(path)}
        folders = {path for path, listed in self._listing.items() if stat.S_ISDIR(listed.mode)}
        empty = {path for path in folders if self._listing[path].stamp == EMPTY}
        closed = {_dependency_folder(path) for path in self._listing if in_dependency_folder(path)}
        closed |= {path for path in folders - empty if not in_dependency_folder(path)}
        return Snapshot(
            start=self._store.add(TREE.dump_json(dict(sorted(before.items())))),
            changes=changes,
            closed=tuple(sorted(path for path in closed if path.rpartition("/")[2] != ".git")),
            empty_folders=tuple(sorted(path for path in empty if not in_dependency_folder(path))),
            named=self._named,
            repositories=tuple([await self._describe(path) for path in self._repositories()]),
        )

    def _wanted(self, listing: Listing) -> list[str]:
        """The project's files, and of those inside dependency folders the ones that checks look at."""
        paths = [
            path
            for path, listed in listing.items()
            if (stat.S_ISREG(listed.mode) or stat.S_ISLNK(listed.mode)) and _stays_inside(path)
        ]
        hidden = {path: None for path in paths if in_dependency_folder(path)}
        watched = set(self._tree)
        for glob in self._named if hidden else ():
            new = [path for path in every_match(glob, hidden) if listing[path] != self._listing.get(path)]
            watched.update(new if named_folders(glob) else new[:WILDCARD_MATCHES])
        return [path for path in paths if path in watched or path not in hidden]

    async def _advance(self, listing: Listing) -> None:
        paths = self._wanted(listing)
        stale = [path for path in paths if path not in self._tree or listing[path] != self._listing[path]]
        stale.sort(key=lambda path: listing[path].size)
        room = KEPT_BYTES
        kept = [path for path in stale if (room := room - listing[path].size) >= 0]
        fetched = await self._workspace.fetch(kept, self._store) if kept else {}
        tree = {path: self._tree[path] for path in paths if path in self._tree}
        for path in stale:
            digest, link = fetched.get(path, Fetched())
            file = File(digest, listing[path].size, not link and bool(listing[path].mode & stat.S_IXUSR), link)
            if file != tree.get(path) or not (digest or link):
                tree[path] = file
        self._listing, self._tree = listing, tree

    def _repositories(self) -> list[str]:
        found = (path.rpartition("/") for path in self._listing if not in_dependency_folder(path))
        return sorted(parent or "." for parent, _, name in found if name == ".git")[:10]

    async def _describe(self, path: str) -> Repository:
        known = " ".join(tip for tip in self._tips.get(path, "").split() if tip != "HEAD" and tip.isalnum())
        log = f"log -n 50 --stat --format='commit %h%d%n%B' --ignore-missing --all --not {known}"
        printed = await self._git(path, "branch --show-current", "status --short | head -n 200", log)
        branch, status, commits = (part.strip("\n") for part in [*printed.split(_DIVIDER, 2), "", ""][:3])
        return Repository(path=path, branch=branch[:200], status=status, new_commits=commits[:20_000])

    async def _git(self, repository: str, *commands: str) -> str:
        script = f"; echo {_DIVIDER}; ".join(f"{_GIT} {shlex.quote(repository)} {command}" for command in commands)
        return (await self._workspace.run(script, 60)).text


def _dependency_folder(path: str) -> str:
    """The outermost dependency folder that holds the path."""
    parts = path.split("/")
    depth = next(depth for depth, part in enumerate(parts, 1) if part in DEPENDENCY_FOLDERS)
    return "/".join(parts[:depth])


def _stays_inside(path: str) -> bool:
    """The agent may have tampered with the programs that make the listing, so its paths are not trusted."""
    return not {"", ".", ".."} & set(path.split("/")) and "\0" not in path
