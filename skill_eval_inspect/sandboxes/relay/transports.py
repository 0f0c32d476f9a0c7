"""The two ways to start the forwarder in a sandbox and reach its standard input and output."""

import asyncio
import ssl
import struct
import uuid
from collections.abc import Sequence
from importlib.resources import files
from typing import Any, Protocol

import anyio
from inspect_ai.util import SandboxEnvironment

from skill_eval_inspect.errors import SandboxError
from skill_eval_inspect.log import log
from skill_eval_inspect.sandboxes.docker import engine
from skill_eval_inspect.sandboxes.docker.launching import ENGINE_CALLS
from skill_eval_inspect.sandboxes.providers import ContainerSandbox
from skill_eval_inspect.sandboxes.relay.frames import FrameKind, frame

_FORWARDER = (files(__package__) / "forwarder.pl").read_text()
_PERL = 'PATH=$PATH:/opt/relay/bin exec perl -e "$@"'
_DOCKER_FRAME = struct.Struct(">BxxxL")
_WOULD_BLOCK = (BlockingIOError, TimeoutError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


class Transport(Protocol):
    errors: str
    """What the forwarder printed to standard error."""

    async def send(self, data: bytes) -> None: ...

    async def receive(self) -> bytes:
        """Waits for output. Returns nothing once the forwarder has ended."""

    async def close(self) -> None: ...


async def start_forwarder(sandbox: SandboxEnvironment, ports: Sequence[int]) -> Transport:
    arguments = ["sh", _FORWARDER, *map(str, ports)]
    # Inspect's wrapper would log every command, and the relay's are not the agent's.
    provider = sandbox.as_type(SandboxEnvironment)  # type: ignore[type-abstract]
    if isinstance(provider, ContainerSandbox):
        return await AttachedExec.start(await provider.container_id(), ["sh", "-c", _PERL, *arguments])
    return await NamedPipes.start(provider, arguments)


class AttachedExec:
    """One `docker exec`, whose socket stays open."""

    def __init__(self, attachment: Any) -> None:
        self.errors = ""
        # The attachment owns the HTTP response, whose collection would close the socket.
        self._attachment = attachment
        self._socket = getattr(attachment, "_sock", attachment)
        self._socket.setblocking(False)
        self._buffer = bytearray()

    @classmethod
    async def start(cls, container: str, command: list[str]) -> "AttachedExec":
        def attach() -> Any:
            api = engine.client()
            return api.exec_start(api.exec_create(container, command, stdin=True, workdir="/")["Id"], socket=True)

        try:
            return cls(await asyncio.wrap_future(ENGINE_CALLS.submit(attach)))
        except engine.FAILURES as error:
            raise SandboxError(f"Docker could not start the relay: {error}") from error

    async def send(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[self._socket.send(rest[: 1 << 18]) :]
            except _WOULD_BLOCK:
                # An SSH channel never reports itself writable, so the wait is bounded.
                with anyio.move_on_after(0.05):
                    await anyio.wait_writable(self._socket)

    async def receive(self) -> bytes:
        while not (output := self._take_output()):
            try:
                if not (data := self._socket.recv(1 << 18)):
                    return b""
                self._buffer += data
                await asyncio.sleep(0)
            except _WOULD_BLOCK:
                await anyio.wait_readable(self._socket)
            except OSError as error:
                self.errors += str(error)
                return b""
        return output

    async def close(self) -> None:
        self._attachment.close()
        self._socket.close()

    def _take_output(self) -> bytes:
        """Docker sends both outputs on one socket, each piece behind a header."""
        output = b""
        while len(self._buffer) >= _DOCKER_FRAME.size:
            stream, size = _DOCKER_FRAME.unpack_from(self._buffer)
            if len(self._buffer) < (end := _DOCKER_FRAME.size + size):
                break
            piece = bytes(self._buffer[_DOCKER_FRAME.size : end])
            del self._buffer[:end]
            if stream == 1:
                output += piece
            else:
                self.errors = (self.errors + piece.decode(errors="replace"))[-1000:]
        return output


class NamedPipes:
    """For other sandbox providers, which only run whole commands: each read and each write of a pipe is one."""

    def __init__(self, sandbox: SandboxEnvironment, pipes: str, arguments: list[str]) -> None:
        self.errors = ""
        self._sandbox = sandbox
        self._pipes = pipes
        # Opened for both reading and writing, a pipe stays open between the commands at its other end.
        self._forwarder = asyncio.create_task(self._shell(f"{_PERL} <>{pipes}.in 1<>{pipes}.out", arguments))

    @classmethod
    async def start(cls, sandbox: SandboxEnvironment, arguments: list[str]) -> "NamedPipes":
        pipes = f"/tmp/.relay-{uuid.uuid4().hex}"
        if not (made := await sandbox.exec(["mkfifo", f"{pipes}.in", f"{pipes}.out"], cwd="/")).success:
            raise SandboxError(f"The relay could not make its pipes: {made.stderr.strip()}")
        return cls(sandbox, pipes, arguments)

    async def send(self, data: bytes) -> None:
        await self._shell(f"cat 1<>{self._pipes}.in", stdin=data)

    async def receive(self) -> bytes:
        read = "sysread STDIN, $_, 1 << 20; print unpack 'H*'"
        reading = asyncio.create_task(self._shell(f"{_PERL} <{self._pipes}.out", ["sh", read]))
        try:
            await asyncio.wait([reading, self._forwarder], return_when=asyncio.FIRST_COMPLETED)
            return bytes.fromhex(reading.result()) if reading.done() else b""
        finally:
            reading.cancel()

    async def close(self) -> None:
        try:
            with anyio.move_on_after(10):
                await self.send(frame(FrameKind.QUIT, 0))
                await asyncio.wait([self._forwarder])
        except Exception as error:
            log.debug("the relay's forwarder could not be stopped", error=str(error))
        self._forwarder.cancel()

    async def _shell(self, script: str, arguments: Sequence[str] = (), stdin: bytes | None = None) -> str:
        done = await self._sandbox.exec(["sh", "-c", script, *arguments], stdin, "/", concurrency=False)
        self.errors = (self.errors + done.stderr)[-1000:]
        return done.stdout
