"""Moves a run's files in and out of a temporary folder on this machine."""

import os
import posixpath
import shutil
import stat
from collections.abc import Sequence
from pathlib import Path

from anyio import to_thread
from inspect_ai.util import SandboxEnvironment

from skill_eval_inspect.log import log
from skill_eval_inspect.records.snapshot import DEPENDENCY_FOLDERS
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.sandboxes.archive import STAGED_AT, Entry
from skill_eval_inspect.sandboxes.layout import HOME, MAX_DEPTH, SKILLS, WORKSPACE
from skill_eval_inspect.sandboxes.names import raw_name, readable_name
from skill_eval_inspect.sandboxes.workspace import EMPTY, MAX_OUTSIDE, Fetched, Listed, Listing, Output, Workspace


class HostWorkspace(Workspace):
    """A workspace in a temporary folder on this machine. It kills no process."""

    def __init__(self, sandbox: SandboxEnvironment, closed: Sequence[str], folder: Path, *, confined: bool) -> None:
        """A `confined` sandbox maps the usual paths into `folder`; any other is given the real ones."""
        super().__init__(sandbox, closed)
        self._folder = folder
        self._prefix = "" if confined else str(folder)
        self.root, self.skills, self.home = (self._prefix + path for path in (WORKSPACE, SKILLS, HOME))
        self._outside_at_start: Listing = {}

    async def stage(self, entries: Sequence[Entry]) -> Listing:
        self._shell = "bash" if shutil.which("bash") else "sh"
        self.env = {"HOME": self.home, "PATH": f"{self.home}/.local/bin:{os.environ['PATH']}"}
        await self.overwrite([Entry(WORKSPACE, None, 0o755), *entries])
        await self.spare_processes()
        return await self.listing()

    async def overwrite(self, entries: Sequence[Entry]) -> Output:
        await to_thread.run_sync(self._write, entries)
        return Output(0, "")

    async def spare_processes(self) -> None:
        self._outside_at_start = self._list_outside()

    async def listing(
        self, folder: str = ".", *, closed: Sequence[str] | None = None, stop_processes: bool = False
    ) -> Listing:
        if stop_processes:
            written = (path for path, now in self._list_outside().items() if now != self._outside_at_start.get(path))
            self.wrote_outside = tuple(sorted(written)[:MAX_OUTSIDE])
        return _list(self._on_host(folder), self._closed if closed is None else closed)

    async def fetch(self, paths: Sequence[str], store: Store) -> dict[str, Fetched]:
        fetched = {}
        for name in paths:
            if (path := self._on_host(name)).is_symlink():
                fetched[name] = Fetched(link=_name(path.readlink()))
            else:
                with path.open("rb") as content:
                    fetched[name] = Fetched(store.add(content))
        return fetched

    def _on_host(self, path: str) -> Path:
        inside = posixpath.normpath(self.absolute(path).removeprefix(self._prefix)).lstrip("/")
        return self._folder / os.fsdecode(raw_name(inside))

    def _list_outside(self) -> Listing:
        return {
            f"{folder}/{path}": listed
            for folder in (SKILLS, HOME)
            for path, listed in _list(self._on_host(folder), DEPENDENCY_FOLDERS).items()
            if stat.S_ISREG(listed.mode) and "/." not in f"/{path}"
        }

    def _write(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            path = self._folder / os.fsdecode(entry.path.lstrip("/").encode(errors="surrogateescape"))
            (path if entry.content is None else path.parent).mkdir(parents=True, exist_ok=True)
            if entry.content is not None:
                path.unlink(missing_ok=True)
                with path.open("wb") as file:
                    file.writelines(entry.blocks())
                path.chmod(entry.mode)
                os.utime(path, (STAGED_AT, STAGED_AT))


def _list(top: Path, closed: Sequence[str]) -> Listing:
    found = {}
    for parent, folders, names in os.walk(top):
        inside = Path(parent).relative_to(top)
        if inside.name == ".git":
            found[_name(inside)] = Listed(stat.S_IFDIR, 0, "")
        elif inside.name and not (folders or names):
            found[_name(inside)] = Listed(stat.S_IFDIR, 0, EMPTY)
        too_deep, children = len(inside.parts) + 1 >= MAX_DEPTH, [*names, *folders]
        folders.clear()
        for name in children:
            try:
                info = Path(parent, name).lstat()
            except OSError as error:
                log.warning("A file could not be listed", error=error.strerror)
                continue
            if stat.S_ISDIR(info.st_mode) and not (too_deep or name in closed):
                folders.append(name)
            else:
                stamp = f"{info.st_ino} {info.st_mtime_ns} {info.st_ctime_ns}"
                found[_name(inside / name)] = Listed(info.st_mode, info.st_size, stamp)
    return found


def _name(path: Path) -> str:
    return readable_name(os.fsencode(path))
