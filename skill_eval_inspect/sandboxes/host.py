"""Moves a run's files in and out of a temporary folder on this machine."""

import os
import posixpath
import shutil
import stat
from collections.abc import Sequence
from pathlib import Path

from anyio import to_thread
from inspect_ai.util import SandboxEnvironment

from skill_eval_inspect.records.store import Store
from skill_eval_inspect.sandboxes.archive import STAGED_AT, Entry
from skill_eval_inspect.sandboxes.layout import HOME, SKILLS, WORKSPACE
from skill_eval_inspect.sandboxes.workspace import EMPTY, Fetched, Listed, Listing, Output, Workspace


class HostWorkspace(Workspace):
    """In a temporary folder of this machine, whose processes are not ours to kill."""

    def __init__(self, sandbox: SandboxEnvironment, closed: Sequence[str], folder: Path, *, confined: bool) -> None:
        """A `confined` sandbox maps the usual paths into `folder`; any other is given the real ones."""
        super().__init__(sandbox, closed)
        self._folder = folder
        self._prefix = "" if confined else str(folder)
        self.root, self.skills, self.home = (self._prefix + path for path in (WORKSPACE, SKILLS, HOME))

    async def stage(self, entries: Sequence[Entry]) -> Listing:
        self._shell = "bash" if shutil.which("bash") else "sh"
        self.env = {"HOME": self.home, "PATH": f"{self.home}/.local/bin:{os.environ['PATH']}"}
        await self.overwrite([Entry(WORKSPACE, None, 0o755), *entries])
        return await self.listing()

    async def overwrite(self, entries: Sequence[Entry]) -> Output:
        await to_thread.run_sync(self._write, entries)
        return Output(0, "")

    async def listing(self, folder: str = ".", *, stop_processes: bool = False) -> Listing:
        top, found = self._on_host(folder), {}
        for parent, folders, names in os.walk(top):
            if not (folders or names or Path(parent) == top):
                found[Path(parent).relative_to(top).as_posix()] = Listed(stat.S_IFDIR, 0, EMPTY)
            closed = [n for n in folders if n in (".git", *self._closed) or Path(parent, n).is_symlink()]
            folders[:] = [name for name in folders if name not in closed]
            for path in (Path(parent, name) for name in [*names, *closed]):
                info = path.lstat()
                stamp = f"{info.st_ino} {info.st_mtime_ns} {info.st_ctime_ns}"
                found[path.relative_to(top).as_posix()] = Listed(info.st_mode, info.st_size, stamp)
        return found

    async def fetch(self, paths: Sequence[str], store: Store) -> dict[str, Fetched]:
        fetched = {}
        for name in paths:
            if (path := self._on_host(name)).is_symlink():
                fetched[name] = Fetched(link=str(path.readlink()))
            else:
                with path.open("rb") as content:
                    fetched[name] = Fetched(store.add(content))
        return fetched

    def _on_host(self, path: str) -> Path:
        return self._folder / posixpath.normpath(self.absolute(path).removeprefix(self._prefix)).lstrip("/")

    def _write(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            path = self._folder / entry.path.lstrip("/")
            (path if entry.content is None else path.parent).mkdir(parents=True, exist_ok=True)
            if entry.content is not None:
                path.unlink(missing_ok=True)
                with path.open("wb") as file:
                    file.writelines(entry.blocks())
                path.chmod(entry.mode)
                os.utime(path, (STAGED_AT, STAGED_AT))
