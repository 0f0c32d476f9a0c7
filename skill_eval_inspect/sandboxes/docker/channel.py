"""Commands over a container's one attached stream, which spares each the cost of a `docker exec`.

`scripts/supervisor.sh` is the other end.
"""

import asyncio
import itertools
import re
import shlex
import socket
import ssl
import struct
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

import anyio

from skill_eval_inspect.errors import SandboxError

KILLED = 137
SILENCE_SECONDS = 30
"""How long the serving shell may leave a request unanswered before it is restarted."""

_FRAME = struct.Struct(">BxxxL")
_NOTICE = re.compile(rb"@done (\d+) (\d+)$|^@closed$")
_WOULD_BLOCK = (BlockingIOError, TimeoutError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


@dataclass(frozen=True)
class Finished:
    exit_code: int | None
    """None when the command ran out of time and was killed."""
    stdout: bytes
    stderr: bytes


class _ClosedError(Exception):
    """The serving shell died, along with every other process of the agent's."""


@dataclass
class _Reply:
    mark: bytes
    room: int
    done: asyncio.Future[bytes]
    data: bytearray


class Channel:
    def __init__(self, stream: socket.socket, kill_all: Callable[[], Awaitable[None]]) -> None:
        """`kill_all` ends the container's processes by some other way than this stream."""
        stream.setblocking(False)
        self._stream = stream
        self._kill_all = kill_all
        self._turn = asyncio.Lock()
        self._ids = itertools.count(1)
        self._jobs: dict[int, asyncio.Future[int]] = {}
        self._reply: _Reply | None = None
        self._notices = b""
        self._open = False
        self._pump = asyncio.create_task(self._receive())

    async def run(self, script: str, stdin: bytes | None, timeout: float | None, limit: int) -> Finished:
        """Runs one line of shell, keeping the first `limit` bytes of each output."""
        job = next(self._ids)
        await self._start(job, script, stdin)
        exit_code = None
        try:
            with anyio.move_on_after(timeout):
                exit_code = await asyncio.shield(self._jobs[job])
        finally:
            if self._jobs.pop(job).cancel():
                await self._ask(f"stop {job}")
        divider = uuid.uuid4().hex
        reply = await self._ask(f"collect {job} {limit} {divider}", room=2 * limit)
        stdout, _, stderr = reply.partition(divider.encode())
        if stdin or len(reply) > 1 << 16:
            await self._ask(f"forget {job}")
        return Finished(exit_code, stdout, stderr)

    async def close(self) -> None:
        self._pump.cancel()
        await asyncio.wait([self._pump])
        self._stream.close()

    async def _start(self, job: int, script: str, stdin: bytes | None) -> None:
        if stdin:
            await self._ask(f"receive {job} {len(stdin)}", payload=stdin)
        async with self._turn:
            self._jobs[job] = asyncio.get_running_loop().create_future()
            with anyio.CancelScope(shield=True):
                await self._send(f"job() {{ {script}; }}; start {job}")

    async def _ask(self, request: str, *, payload: bytes = b"", room: int = 0) -> bytes:
        """Sends a request that is safe to repeat, and returns what it printed."""
        # Half a request would leave the stream out of step, so cancellation waits for the whole.
        with anyio.CancelScope(shield=True):
            async with self._turn:
                for _ in range(3):
                    with suppress(_ClosedError):
                        return await self._exchange(request, payload, room)
        raise SandboxError("The container's shell keeps dying.")

    async def _exchange(self, request: str, payload: bytes, room: int) -> bytes:
        mark = uuid.uuid4().hex
        reply = self._reply = _Reply(mark.encode(), room, asyncio.get_running_loop().create_future(), bytearray())
        try:
            await self._send(f"printf %s {mark}; {request}; printf %s {mark}")
            await self._write(payload)
            heard, prodded = -1, False
            while not (await asyncio.wait([reply.done], timeout=SILENCE_SECONDS))[0]:
                if heard == len(reply.data) or not reply.data:
                    if prodded:
                        raise SandboxError("The container stopped answering.")
                    await self._kill_all()
                    prodded = True
                heard = len(reply.data)
            return reply.done.result()
        finally:
            self._reply = None

    async def _send(self, request: str) -> None:
        opening, self._open = b"" if self._open else b"\n@open\n", True
        await self._write(opening + request.encode(errors="replace") + b"\n")

    async def _write(self, data: bytes) -> None:
        rest, stalled = memoryview(data), 0.0
        while rest:
            if self._pump.done():
                raise _lost()
            try:
                rest, stalled = rest[self._stream.send(rest[: 1 << 18]) :], 0
            except _WOULD_BLOCK:
                # An SSH channel never reports itself writable, so the wait is bounded.
                with anyio.move_on_after(0.05) as wait:
                    await anyio.wait_writable(self._stream)
                stalled += 0.05 * wait.cancelled_caught
                if stalled > SILENCE_SECONDS:
                    stalled = 0
                    await self._kill_all()
            except OSError as error:
                raise _lost() from error

    async def _receive(self) -> None:
        frames = bytearray()
        with suppress(OSError):
            while data := await self._read():
                frames += data
                while len(frames) >= _FRAME.size:
                    stream, size = _FRAME.unpack_from(frames)
                    if len(frames) < (end := _FRAME.size + size):
                        break
                    (self._on_reply if stream == 1 else self._on_notice)(bytes(frames[_FRAME.size : end]))
                    del frames[:end]
        for future in (*self._jobs.values(), self._reply.done if self._reply else None):
            if future and not future.done():
                future.set_exception(_lost())

    async def _read(self) -> bytes:
        while True:
            try:
                data = self._stream.recv(1 << 18)
            except _WOULD_BLOCK:
                await anyio.wait_readable(self._stream)
            else:
                await asyncio.sleep(0)
                return data

    def _on_reply(self, data: bytes) -> None:
        reply = self._reply
        if reply is None or reply.done.done():
            return
        reply.data += data
        width = len(reply.mark)
        start, end = reply.data.find(reply.mark), reply.data.rfind(reply.mark, -(len(data) + width))
        if 0 <= start < end:
            reply.done.set_result(bytes(reply.data[start + width : end]))
        elif start < 0:
            del reply.data[:-width]
        elif len(reply.data) > reply.room + (1 << 20):
            # Only a process that writes into our stream makes a reply this long.
            del reply.data[start + width + reply.room : -width]

    def _on_notice(self, data: bytes) -> None:
        *lines, rest = (self._notices + data).split(b"\n")
        self._notices = rest[-64:]
        for notice in filter(None, map(_NOTICE.search, lines)):
            if notice[1] is None:
                self._on_closed()
            elif (job := self._jobs.get(int(notice[1]))) and not job.done():
                job.set_result(int(notice[2]))

    def _on_closed(self) -> None:
        self._open = False
        for job in self._jobs.values():
            if not job.done():
                job.set_result(KILLED)
        if self._reply and not self._reply.done.done():
            self._reply.done.set_exception(_ClosedError())


def quote(word: str) -> str:
    """Quotes a word for a request, which has to stay on one line."""
    if "\0" in word:
        raise ValueError("embedded null byte")
    return shlex.quote(word).replace("\n", "'\"$_nl\"'")


def _lost() -> SandboxError:
    return SandboxError("Docker lost the container.")
