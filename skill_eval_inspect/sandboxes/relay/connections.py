"""Splits the stream from one forwarder into its TCP connections."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping

import anyio
from anyio.abc import ByteStream

from skill_eval_inspect.log import log
from skill_eval_inspect.sandboxes.relay.frames import CHUNK, WINDOW, FrameKind, frame, take_frames
from skill_eval_inspect.sandboxes.relay.transports import Transport

ConnectionHandler = Callable[[ByteStream], Awaitable[None]]

_MOST_CONNECTIONS = 256


class Connection(ByteStream):
    """The host's end of one connection."""

    def __init__(self, tell: Callable[[FrameKind, bytes], None]) -> None:
        self._tell = tell
        self._received = bytearray()
        self._taken = self._unread = 0
        self._ended = self._closed = False
        self._changed = anyio.Event()

    async def receive(self, max_bytes: int = CHUNK) -> bytes:
        await self._until(lambda: bool(self._received) or self._ended)
        if not (data := bytes(self._received[:max_bytes])):
            raise anyio.EndOfStream
        del self._received[:max_bytes]
        self._taken += len(data)
        if self._taken >= WINDOW // 4:
            self._tell(FrameKind.TAKEN, self._taken.to_bytes(4))
            self._taken = 0
        return data

    async def send(self, item: bytes) -> None:
        for start in range(0, len(item), CHUNK):
            await self._until(lambda: self._unread < WINDOW)
            if self._closed:
                raise anyio.BrokenResourceError
            self._tell(FrameKind.DATA, chunk := item[start : start + CHUNK])
            self._unread += len(chunk)

    async def send_eof(self) -> None:
        if not self._closed:
            self._tell(FrameKind.END, b"")

    async def aclose(self) -> None:
        if not self._closed:
            self._tell(FrameKind.CLOSE, b"")
            self.hear(FrameKind.CLOSE, b"")

    def hear(self, kind: FrameKind, data: bytes) -> None:
        if kind is FrameKind.DATA:
            self._received += data
        elif kind is FrameKind.TAKEN:
            self._unread -= int.from_bytes(data)
        if len(self._received) > WINDOW + CHUNK:
            raise ValueError("The forwarder sent more than its window allows.")
        self._ended |= kind is FrameKind.END
        self._closed |= kind is FrameKind.CLOSE
        self._changed.set()
        self._changed = anyio.Event()

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not (self._closed or condition()):
            await self._changed.wait()


class Multiplexer:
    """Runs the port's handler for each connection. Nothing from the sandbox is trusted, so all of it is bounded."""

    def __init__(self, transport: Transport, handlers: Mapping[int, ConnectionHandler], ready: anyio.Event) -> None:
        self._transport = transport
        self._handlers = handlers
        self._ready = ready
        self._connections: dict[int, Connection] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._outgoing = bytearray()
        self._has_outgoing = asyncio.Event()

    async def run(self) -> None:
        """Returns when the forwarder has ended."""
        self._spawn(self._write())
        buffer = bytearray()
        try:
            while data := await self._transport.receive():
                buffer += data
                for kind, number, payload in take_frames(buffer):
                    self._hear(kind, number, payload)
        except ValueError as error:
            log.warning("the relay's forwarder sent a bad frame", error=str(error))
        finally:
            for task in self._tasks:
                task.cancel()
            with anyio.CancelScope(shield=True):
                await asyncio.gather(*self._tasks, return_exceptions=True)

    def _hear(self, kind: FrameKind, number: int, data: bytes) -> None:
        if kind is FrameKind.READY:
            self._ready.set()
        elif connection := self._connections.get(number):
            connection.hear(kind, data)
        elif kind is FrameKind.OPEN:
            handler = self._handlers.get(int.from_bytes(data))
            if handler and len(self._connections) < _MOST_CONNECTIONS:
                self._connections[number] = Connection(lambda kind, data: self._tell(frame(kind, number, data)))
                self._spawn(self._serve(number, handler))
            else:
                self._tell(frame(FrameKind.CLOSE, number))

    async def _serve(self, number: int, handler: ConnectionHandler) -> None:
        try:
            async with self._connections[number] as connection:
                await handler(connection)
        except (anyio.EndOfStream, anyio.BrokenResourceError):
            log.debug("a relayed client hung up")
        except Exception:
            log.exception("a relayed connection failed")
        finally:
            del self._connections[number]

    def _tell(self, data: bytes) -> None:
        self._outgoing += data
        self._has_outgoing.set()

    async def _write(self) -> None:
        """Frames that gather during one write go out together, which matters on a slow transport."""
        while await self._has_outgoing.wait():
            data, self._outgoing = bytes(self._outgoing), bytearray()
            self._has_outgoing.clear()
            await self._transport.send(data)

    def _spawn(self, work: Awaitable[None]) -> None:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
