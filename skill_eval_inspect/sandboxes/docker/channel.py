"""Runs commands over a container's attached stream, which is much cheaper than a `docker exec` for each.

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
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import anyio

from skill_eval_inspect.errors import SandboxError
from skill_eval_inspect.log import log

T = TypeVar("T")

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
class _AwaitedReply:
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
        self._requests: set[asyncio.Task[object]] = set()
        self._reply: _AwaitedReply | None = None
        self._notices = b""
        self._open = False
        self._pump = asyncio.create_task(self._receive())

    async def run(
        self, script: str, stdin: bytes | None, wait: Callable[[asyncio.Future[int]], Awaitable[None]], limit: int
    ) -> Finished:
        """Runs one line of shell, keeping the first `limit` bytes of each output.

        `wait` is given the future exit code. If it returns or is cancelled before that is set, the command is killed.
        """
        job, ended = next(self._ids), asyncio.Future[int]()
        if stdin:
            await self._ask(f"receive {job} {len(stdin)}", payload=stdin)
        try:
            await self._uninterrupted(self._start(job, script, ended))
            await wait(ended)
        finally:
            if ended.cancel():
                await self._ask(f"stop {job}")
        exit_code = None if ended.cancelled() else ended.result()
        divider = uuid.uuid4().hex
        reply = await self._ask(f"collect {job} {limit} {divider}", room=2 * limit)
        stdout, _, stderr = reply.partition(divider.encode())
        if stdin or len(reply) > 1 << 16:
            await self._ask(f"forget {job}")
        return Finished(exit_code, stdout, stderr)

    async def cpu_counters(self) -> bytes:
        """The kernel's counters for the container's processes, as `cpu.CpuCounters.parse` reads them."""
        return await self._ask("counters", room=1 << 20)

    async def close(self) -> None:
        for task in (tasks := [self._pump, *self._requests]):
            task.cancel()
        await asyncio.wait(tasks)
        self._stream.close()

    async def _ask(self, request: str, *, payload: bytes = b"", room: int = 0) -> bytes:
        """Sends a request that is safe to repeat, and returns what it printed."""
        return await self._uninterrupted(self._exchange_with_retries(request, payload, room))

    async def _uninterrupted(self, request: Coroutine[None, None, T]) -> T:
        """Lets a request finish even if its caller is cancelled, because half of one would corrupt the stream."""
        task = asyncio.create_task(request)
        self._requests.add(task)
        task.add_done_callback(self._forget_request)
        return await asyncio.shield(task)

    def _forget_request(self, task: asyncio.Task[object]) -> None:
        self._requests.remove(task)
        if not task.cancelled() and (error := task.exception()):
            log.debug("A request to the container failed", error=str(error))

    async def _start(self, job: int, script: str, ended: asyncio.Future[int]) -> None:
        async with self._turn:
            self._jobs[job] = ended
            ended.add_done_callback(lambda _: self._jobs.pop(job))
            await self._send(f"job() {{ {script}; }}; start {job}")

    async def _exchange_with_retries(self, request: str, payload: bytes, room: int) -> bytes:
        async with self._turn:
            for _ in range(3):
                try:
                    return await self._exchange(request, payload, room)
                except _ClosedError:
                    log.info("The container's shell was killed, and is being restarted")
        raise SandboxError("The container's shell keeps dying.")

    async def _exchange(self, request: str, payload: bytes, room: int) -> bytes:
        mark = uuid.uuid4().hex
        reply = self._reply = _AwaitedReply(
            mark.encode(), room, asyncio.get_running_loop().create_future(), bytearray()
        )
        try:
            await self._send(f"printf %s {mark}; {request}; printf %s {mark}")
            await self._write(payload)
            heard, restarted = -1, False
            while not (await asyncio.wait([reply.done], timeout=SILENCE_SECONDS))[0]:
                if heard == len(reply.data) or not reply.data:
                    if restarted:
                        raise SandboxError("The container stopped answering.")
                    await self._kill_all()
                    restarted = True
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
