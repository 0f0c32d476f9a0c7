"""A workspace that lives in a temporary folder until its first command, and only then takes a container."""

from collections.abc import Sequence

from inspect_ai.util import suspend_working_limit

from skill_eval_inspect.records.store import Store
from skill_eval_inspect.sandboxes.archive import Entry
from skill_eval_inspect.sandboxes.host import HostWorkspace
from skill_eval_inspect.sandboxes.providers import FolderSandbox
from skill_eval_inspect.sandboxes.workspace import Fetched, Listing, Output, Workspace


class DeferredWorkspace(Workspace):
    def __init__(self, folder: FolderSandbox, container: Workspace) -> None:
        super().__init__(folder, [".git"])
        self._folder = folder.folder
        self._container = container
        self._now: Workspace = HostWorkspace(folder, self._closed, folder.folder, confined=True)

    async def run(self, command: str, timeout: int) -> Output:
        if self._now is not self._container:
            files = (path for path in self._folder.rglob("*") if path.is_file())
            with suspend_working_limit():
                await self._container.stage([Entry(str(path.relative_to(self._folder)), path) for path in files])
            self._now, self.sandbox = self._container, self._container.sandbox
        return await self._now.run(command, timeout)

    async def stage(self, entries: Sequence[Entry]) -> Listing:
        return await self._now.stage(entries)

    async def overwrite(self, entries: Sequence[Entry]) -> Output:
        return await self._now.overwrite(entries)

    async def listing(
        self, folder: str = ".", *, closed: Sequence[str] | None = None, stop_processes: bool = False
    ) -> Listing:
        return await self._now.listing(folder, closed=closed, stop_processes=stop_processes)

    async def fetch(self, paths: Sequence[str], store: Store) -> dict[str, Fetched]:
        return await self._now.fetch(paths, store)
