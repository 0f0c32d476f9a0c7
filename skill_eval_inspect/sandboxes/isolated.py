"""Moves a run's files through any isolated sandbox, using only Inspect's `SandboxEnvironment` and a shell."""

import shlex
import tarfile
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files
from typing import IO

from anyio import to_thread
from inspect_ai.util import OutputLimitExceededError, override_sandbox_output_limit

from skill_eval_inspect.errors import SandboxError
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.sandboxes.archive import PIECE_BYTES, Entry, tar_pieces
from skill_eval_inspect.sandboxes.docker.channel import KILLED
from skill_eval_inspect.sandboxes.layout import HOME, SKILLS, WORKSPACE
from skill_eval_inspect.sandboxes.workspace import Fetched, Listed, Listing, Output, Workspace

_FUNCTIONS = "".join(
    line.strip() + "\n"
    for line in (files(__package__) / "scripts/list.sh").read_text().splitlines()
    if not line.startswith("#")
)
_PROCESSES = "cd /proc; echo [0-9]*"
_SCRATCH = "/tmp/.skill-eval.tar"
_TRANSFER_SECONDS = 600
_LISTING_BYTES = 64 << 20


class IsolatedWorkspace(Workspace):
    """In a container or pod of the run's own."""

    _first_processes = ""

    async def stage(self, entries: Sequence[Entry]) -> Listing:
        report = 'echo "$PATH"; command -v bash || echo sh; ' + _PROCESSES
        printed = await self._unpack(entries, f"mkdir -p {WORKSPACE} {SKILLS} {HOME}", f"{report}; {self._list('.')}")
        path, self._shell, self._first_processes, records = printed.split("\n", 3)
        self.env = {"HOME": HOME, "PATH": f"{HOME}/.local/bin:{path}"}
        return _parse(records)

    async def spare_processes(self) -> None:
        self._first_processes = (await self._script(_PROCESSES)).strip()

    async def overwrite(self, entries: Sequence[Entry]) -> Output:
        try:
            await self._unpack(entries, f"rm -rf {shlex.join(entry.path for entry in entries)}", ":")
        except _ScriptError as error:
            return Output(1, str(error))
        return Output(0, "")

    async def listing(self, folder: str = ".", *, stop_processes: bool = False) -> Listing:
        stop = f"stop_others {self._first_processes}; " if stop_processes else ""
        return _parse(await self._script(stop + self._list(folder)))

    async def fetch(self, paths: Sequence[str], store: Store) -> dict[str, Fetched]:
        names = "".join(f"./{path}\0" for path in paths).encode()
        pack = f"cd {WORKSPACE}; rm -rf {_SCRATCH}*; xargs -0 tar -cf - >{_SCRATCH}; stat -c %s {_SCRATCH}"
        size = int(await self._script(pack, names))
        with tempfile.TemporaryFile() as archive:
            if size <= PIECE_BYTES:
                archive.write(await self.sandbox.read_file(_SCRATCH, text=False))
            else:
                for start in range(0, size, PIECE_BYTES):
                    await self._script(f"tail -c +{start + 1} {_SCRATCH} | head -c {PIECE_BYTES} >{_SCRATCH}.piece")
                    archive.write(await self.sandbox.read_file(f"{_SCRATCH}.piece", text=False))
                await self._script(f"rm {_SCRATCH}*")
            return await to_thread.run_sync(_read_archive, archive, store)

    def _list(self, folder: str) -> str:
        target = shlex.quote(self.absolute(folder).removesuffix("/."))
        return f"[ -x {target} ] || chmod u+rx {target}; cd {target} && list {' '.join(self._closed)} || echo end"

    async def _unpack(self, entries: Sequence[Entry], before: str, after: str) -> str:
        pieces, earlier = tar_pieces(entries), False
        while len(piece := await to_thread.run_sync(next, pieces)) >= PIECE_BYTES:
            await self._script(f"cat >{'>' * earlier}{_SCRATCH}", piece)
            earlier = True
        unpack = f"cat {_SCRATCH} - | tar -xf - -C / && rm {_SCRATCH}" if earlier else "tar -xf - -C /"
        return await self._script(f"{before} && {unpack} && {{ {after}; }}", piece)

    async def _script(self, script: str, stdin: bytes | None = None) -> str:
        command = ["sh", "-c", _FUNCTIONS + script if " list " in script else script]
        try:
            with override_sandbox_output_limit(_LISTING_BYTES, "exec"):
                done = await self.sandbox.exec(command, stdin, "/", timeout=_TRANSFER_SECONDS)
                if done.returncode == KILLED:
                    # A process of the agent's took ours down with it, and is now gone too.
                    done = await self.sandbox.exec(command, stdin, "/", timeout=_TRANSFER_SECONDS)
        except (TimeoutError, OutputLimitExceededError) as error:
            raise SandboxError(f"Moving the run's files failed: {error}") from error
        if not done.success:
            raise _ScriptError(f"Moving the run's files failed: {done.stderr.strip()[-500:] or done.returncode}")
        return done.stdout


class _ScriptError(SandboxError):
    pass


def _parse(printed: str) -> Listing:
    *records, last = printed.split("//\n")
    if last.strip() != "end":
        raise SandboxError("The list of the run's files was cut short.")
    fields = (record.split("|", 3) for record in records)
    return {path[2:]: Listed(int(mode, 16), int(size), stamp) for mode, size, stamp, path in fields}


def _read_archive(archive: IO[bytes], store: Store) -> dict[str, Fetched]:
    """Members are stored by content and never extracted, so no name in the archive decides where a byte goes."""
    archive.seek(0)
    fetched: dict[str, Fetched] = {}
    with suppress(tarfile.ReadError), tarfile.open(fileobj=archive, mode="r:", ignore_zeros=True) as members:
        for member in members:
            name = member.name.removeprefix("./")
            if member.issym():
                fetched[name] = Fetched(link=member.linkname)
            elif member.islnk():
                fetched[name] = fetched.get(member.linkname.removeprefix("./"), Fetched())
            elif content := members.extractfile(member):
                fetched[name] = Fetched(store.add(content))
    return fetched
