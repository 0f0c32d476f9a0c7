"""Moves a run's files through any isolated sandbox, using only Inspect's `SandboxEnvironment` and a shell."""

import base64
import shlex
import tarfile
import tempfile
from collections.abc import Sequence
from importlib.resources import files
from typing import IO

from anyio import to_thread
from inspect_ai.util import OutputLimitExceededError, override_sandbox_output_limit

from skill_eval_inspect.errors import SandboxError
from skill_eval_inspect.log import log
from skill_eval_inspect.records.snapshot import DEPENDENCY_FOLDERS
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.sandboxes.archive import PIECE_BYTES, Entry, tar_pieces
from skill_eval_inspect.sandboxes.docker.channel import KILLED
from skill_eval_inspect.sandboxes.layout import HOME, MAX_DEPTH, SKILLS, WORKSPACE
from skill_eval_inspect.sandboxes.names import raw_name, readable_name
from skill_eval_inspect.sandboxes.workspace import MAX_OUTSIDE, Fetched, Listed, Listing, Output, Workspace

_FUNCTIONS = "".join(
    line.strip() + "\n"
    for line in (files(__package__) / "scripts/list.sh").read_text().splitlines()
    if not line.startswith("#")
)
_STARTED = "/tmp/.skill-eval.started"
_MARK_START = f"true >{_STARTED}; cd /proc; echo [0-9]*"
"""Notes the time from which new files are the agent's, and prints the processes that are not."""
_LIST_OUTSIDE = f"list_newer {_STARTED} '/tmp /var/tmp {HOME} {SKILLS}' {' '.join(DEPENDENCY_FOLDERS)}"
_SCRATCH = "/tmp/.skill-eval.tar"
_TRANSFER_SECONDS = 600
_LISTING_BYTES = 96 << 20


class IsolatedWorkspace(Workspace):
    """A workspace in a container or pod that belongs to one run."""

    _first_processes = ""

    async def stage(self, entries: Sequence[Entry]) -> Listing:
        report = 'echo "$PATH"; command -v bash || echo sh; ' + _MARK_START
        listing = self._list(".", self._closed)
        printed = await self._unpack(entries, f"mkdir -p {WORKSPACE} {SKILLS} {HOME}", f"{report}; {listing}")
        path, self._shell, self._first_processes, records = printed.split("\n", 3)
        self.env = {"HOME": HOME, "PATH": f"{HOME}/.local/bin:{path}"}
        return _parse(records)

    async def spare_processes(self) -> None:
        self._first_processes = (await self._script(_MARK_START)).strip()

    async def overwrite(self, entries: Sequence[Entry]) -> Output:
        try:
            await self._unpack(entries, f"rm -rf {shlex.join(entry.path for entry in entries)}", ":")
        except _ScriptError as error:
            return Output(1, str(error))
        return Output(0, "")

    async def listing(
        self, folder: str = ".", *, closed: Sequence[str] | None = None, stop_processes: bool = False
    ) -> Listing:
        closed = self._closed if closed is None else closed
        if not stop_processes:
            return _parse(await self._script(self._list(folder, closed)))
        stop = f"stop_others {self._first_processes}"
        found = _parse(await self._script(f"{stop}; {self._list(folder, closed, also=_LIST_OUTSIDE)}"))
        self.wrote_outside = tuple(sorted(path for path in found if path.startswith("/"))[:MAX_OUTSIDE])
        return {path: listed for path, listed in found.items() if not path.startswith("/")}

    async def fetch(self, paths: Sequence[str], store: Store) -> dict[str, Fetched]:
        names = b"".join(raw_name(f"./{path}\0") for path in paths)
        # GNU tar reads a backslash in a name as an escape, unless told not to. Other tars ignore the variable.
        tar = "TAR_OPTIONS=--no-unquote xargs -0 tar -cf -"
        pack = f"cd {WORKSPACE}; rm -rf {_SCRATCH}*; {tar} >{_SCRATCH}; stat -c %s {_SCRATCH}"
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

    def _list(self, folder: str, closed: Sequence[str], also: str = ":") -> str:
        """A script that prints records in base64, because Inspect decodes all output as UTF-8."""
        target = shlex.quote(self.absolute(folder).removesuffix("/."))
        enter = f"[ -x {target} ] || chmod u+rx {target}; cd {target}"
        return f"{{ export LC_ALL=C; {enter} && list {MAX_DEPTH} {' '.join(closed)}; {also}; echo end; }} | base64"

    async def _unpack(self, entries: Sequence[Entry], before: str, after: str) -> str:
        pieces, earlier = tar_pieces(entries), False
        while len(piece := await to_thread.run_sync(next, pieces)) >= PIECE_BYTES:
            await self._script(f"cat >>{_SCRATCH}" if earlier else f"cat >{_SCRATCH}", piece)
            earlier = True
        unpack = f"cat {_SCRATCH} - | tar -xf - -C / && rm {_SCRATCH}" if earlier else "tar -xf - -C /"
        return await self._script(f"{before} && {unpack} && {{ {after}; }}", piece)

    async def _script(self, script: str, stdin: bytes | None = None) -> str:
        command = ["sh", "-c", _FUNCTIONS + script if " list " in script else script]
        try:
            with override_sandbox_output_limit(_LISTING_BYTES, "exec"):
                done = await self.sandbox.exec(command, stdin, "/", timeout=_TRANSFER_SECONDS)
                if done.returncode == KILLED:
                    log.info("One of the agent's processes killed a file transfer, which is being repeated")
                    done = await self.sandbox.exec(command, stdin, "/", timeout=_TRANSFER_SECONDS)
        except (TimeoutError, OutputLimitExceededError) as error:
            raise SandboxError(f"Moving the run's files failed: {error}") from error
        if not done.success:
            raise _ScriptError(f"Moving the run's files failed: {done.stderr.strip()[-500:] or done.returncode}")
        return done.stdout


class _ScriptError(SandboxError):
    pass


def _parse(printed: str) -> Listing:
    try:
        *records, last = readable_name(base64.b64decode(printed)).split("//\n")
    except ValueError as error:
        raise SandboxError("The list of the run's files could not be read.") from error
    if last.strip() != "end":
        raise SandboxError("The list of the run's files was cut short.")
    fields = (record.split("|", 3) for record in records)
    return {path.removeprefix("./"): Listed(int(mode, 16), int(size), stamp) for mode, size, stamp, path in fields}


def _read_archive(archive: IO[bytes], store: Store) -> dict[str, Fetched]:
    """Adds each member to the store. Nothing is extracted, so a member's name cannot choose where it is written."""
    archive.seek(0)
    fetched: dict[str, Fetched] = {}
    try:
        with tarfile.open(fileobj=archive, mode="r:", ignore_zeros=True, encoding="utf-8") as members:
            for member in members:
                name, link = (readable_name(n.encode(errors="surrogateescape")) for n in (member.name, member.linkname))
                name = name.removeprefix("./")
                if member.issym():
                    fetched[name] = Fetched(link=link)
                elif member.islnk():
                    fetched[name] = fetched.get(link.removeprefix("./"), Fetched())
                elif content := members.extractfile(member):
                    fetched[name] = Fetched(store.add(content))
    except tarfile.ReadError as error:
        log.warning("Some of the run's files could not be copied out", error=str(error), copied=len(fetched))
    return fetched
