"""An HTTP proxy that connects only to allowed hosts. It serves one request or tunnel on each connection."""

import socket
from collections.abc import Awaitable, Callable, Iterable, Sequence
from http import HTTPStatus
from urllib.parse import urlsplit

import anyio
import h11
from anyio.abc import ByteStream

from skill_eval_inspect.log import log
from skill_eval_inspect.sandboxes.network.hosts import Host, is_public

LOOPBACK = ("localhost", "127.0.0.1", "::1")

_CONNECT_SECONDS = 10
_MAX_REFUSED = 20
_FOR_THE_PROXY = (b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization", b"host")
_HUNG_UP = (anyio.BrokenResourceError, anyio.ClosedResourceError, h11.ProtocolError)


class _NotConnectedError(Exception):
    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


class _Peer:
    """One end of an HTTP exchange."""

    def __init__(self, stream: ByteStream, role: type[h11.CLIENT] | type[h11.SERVER]) -> None:
        self.stream = stream
        self.http = h11.Connection(role)

    async def receive(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(await anext(self.stream, b""))
        return event

    async def send(self, *events: h11.Event) -> None:
        if data := b"".join(self.http.send(event) or b"" for event in events):
            await self.stream.send(data)


class Proxy:
    def __init__(self, allowed: Sequence[Host], connect_inside: Callable[[int], Awaitable[ByteStream | None]]) -> None:
        """`connect_inside` reaches a port in the sandbox, where the agent may have a server of its own."""
        self.refused: list[str] = []
        """For each host that was refused, the value of `--allow-host` that would allow it."""
        self._allowed = allowed
        self._connect_inside = connect_inside

    async def serve(self, connection: ByteStream) -> None:
        client = _Peer(connection, h11.SERVER)
        try:
            if isinstance(request := await client.receive(), h11.Request):
                await self._answer(client, request)
        except* _HUNG_UP as errors:
            log.debug("A proxied connection ended early", error=repr(errors.exceptions[0]))

    async def _answer(self, client: _Peer, request: h11.Request) -> None:
        try:
            host = _destination(request)
            server = await self._connect(host)
        except _NotConnectedError as error:
            log.info("The proxy did not connect", reason=str(error))
            body = f"{error}\n".encode()
            head = _response(error.status, error.status.phrase.encode(), [(b"content-length", b"%d" % len(body))])
            await client.send(head, *([] if request.method == b"HEAD" else [h11.Data(body)]), h11.EndOfMessage())
            return
        async with server:
            if request.method == b"CONNECT":
                await _tunnel(client, server)
            else:
                await _forward(client, _Peer(server, h11.CLIENT), request)

    async def _connect(self, host: Host) -> ByteStream:
        """A name that is not allowed is never looked up, since a DNS query can carry data out."""
        assert host.port
        if not host.is_among(self._allowed):
            if host.name in LOOPBACK and (own_server := await self._connect_inside(host.port)):
                self.refused = [value for value in self.refused if value != host.flag_value]
                return own_server
            raise self._refusal(host, f"The sandbox is not allowed to reach {host}.")
        try:
            found = await anyio.getaddrinfo(host.name, host.port, type=socket.SOCK_STREAM)
            addresses = [Host(entry[4][0], host.port) for entry in sorted(found, key=lambda entry: entry[0])]
            if usable := [a.name for a in addresses if is_public(a.name) or a.is_among(self._allowed)]:
                return await _connect_to_any(usable, host.port)
        except (OSError, UnicodeError) as error:
            raise _NotConnectedError(HTTPStatus.BAD_GATEWAY, f"{host} could not be reached: {error}") from error
        raise self._refusal(addresses[0], f"The sandbox is not allowed to reach {host}, which has a private address.")

    def _refusal(self, host: Host, message: str) -> _NotConnectedError:
        if host.flag_value not in self.refused and len(self.refused) < _MAX_REFUSED:
            self.refused.append(host.flag_value)
        return _NotConnectedError(HTTPStatus.FORBIDDEN, message)


def _destination(request: h11.Request) -> Host:
    try:
        target = request.target.decode()
        if request.method == b"CONNECT":
            host = Host.parse(target)
            return Host(host.name, host.port or 443)
        if (url := urlsplit(target)).scheme != "http":
            raise ValueError("The proxy takes an http:// URL, or CONNECT.")
        host = Host.parse(url.netloc.rpartition("@")[2])
        return Host(host.name, host.port or 80)
    except ValueError as error:
        raise _NotConnectedError(HTTPStatus.BAD_REQUEST, str(error)) from error


async def _connect_to_any(addresses: Sequence[str], port: int) -> ByteStream:
    """Connects by address, so that a second lookup cannot give one that was not checked."""
    try:
        with anyio.fail_after(_CONNECT_SECONDS):
            return await anyio.connect_tcp(addresses[0], port)
    except OSError:
        if len(addresses) == 1:
            raise
    return await _connect_to_any(addresses[1:], port)


async def _tunnel(client: _Peer, server: ByteStream) -> None:
    async def upload() -> None:
        if sent_early := client.http.trailing_data[0]:
            await server.send(sent_early)
        async for data in client.stream:
            await server.send(data)
        await server.send_eof()

    await client.send(h11.Response(status_code=HTTPStatus.OK, reason=b"Connected", headers=[]))
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(upload)
        async for data in server:
            await client.stream.send(data)
        tasks.cancel_scope.cancel()


async def _forward(client: _Peer, server: _Peer, request: h11.Request) -> None:
    url = urlsplit(request.target)
    headers = [(b"Host", url.netloc.rpartition(b"@")[2]), *_closing(request.headers.raw_items())]
    target = (url.path or b"/") + (b"?" + url.query if url.query else b"")
    await server.send(h11.Request(method=request.method, target=target, headers=headers))
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(_pass_body, client, server)
        while isinstance(reply := await server.receive(), h11.InformationalResponse):
            await client.send(h11.InformationalResponse(status_code=reply.status_code, headers=[]))
        if isinstance(reply, h11.Response):
            await client.send(_response(reply.status_code, reply.reason, reply.headers.raw_items()))
            await _pass_body(server, client)
        tasks.cancel_scope.cancel()


async def _pass_body(source: _Peer, target: _Peer) -> None:
    while isinstance(event := await source.receive(), h11.Data):
        await target.send(event)
    await target.send(h11.EndOfMessage())


def _response(status: int, reason: bytes, headers: Iterable[tuple[bytes, bytes]]) -> h11.Response:
    return h11.Response(status_code=status, reason=reason, headers=_closing(headers))


def _closing(headers: Iterable[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    return [*(header for header in headers if header[0].lower() not in _FOR_THE_PROXY), (b"Connection", b"close")]
