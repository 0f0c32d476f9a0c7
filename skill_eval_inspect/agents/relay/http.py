"""Serves HTTP/1.1 on a relayed connection."""

import json
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import anyio
import h11
from anyio.abc import ByteStream

from skill_eval_inspect.log import log

Json = dict[str, Any]

_LARGEST_BODY = 64 << 20


@dataclass(frozen=True)
class HttpRequest:
    method: str
    path: str
    query: str
    headers: Mapping[str, str]
    """By lower-case name."""
    body: bytes


@dataclass(frozen=True)
class HttpResponse:
    status: int
    body: bytes = b""
    content_type: str = "application/json"

    @classmethod
    def of_json(cls, document: object, status: int = 200) -> "HttpResponse":
        return cls(status, json.dumps(document).encode())

    @classmethod
    def of_events(cls, events: list[Json]) -> "HttpResponse":
        """Server-sent events, each named by its `type` if it has one."""
        text = ""
        for event in events:
            if "type" in event:
                text += f"event: {event['type']}\n"
            text += f"data: {json.dumps(event)}\n\n"
        return cls(200, text.encode(), "text/event-stream")

    @classmethod
    def of_error(cls, status: int, message: str) -> "HttpResponse":
        """In a shape that every provider's client reads."""
        error = {"type": "invalid_request_error", "message": message}
        return cls.of_json({"type": "error", "error": error}, status)


async def serve_http(answer: Callable[[HttpRequest], Awaitable[HttpResponse]], stream: ByteStream) -> None:
    """Answers the connection's requests in turn, until the client closes it."""
    connection = h11.Connection(h11.SERVER)
    try:
        while request := await _read_request(connection, stream):
            response = await answer(request)
            headers = [("content-type", response.content_type), ("content-length", str(len(response.body)))]
            head = connection.send(h11.Response(status_code=response.status, headers=headers))
            body = b"" if request.method == "HEAD" else connection.send(h11.Data(response.body))
            await stream.send(head + body + connection.send(h11.EndOfMessage()))
            if connection.our_state is not h11.DONE:
                return
            connection.start_next_cycle()
    except h11.RemoteProtocolError as error:
        log.debug("a relayed request was not HTTP", error=str(error))


async def _read_request(connection: h11.Connection, stream: ByteStream) -> HttpRequest | None:
    if not isinstance(head := await _next_event(connection, stream), h11.Request):
        return None
    body = bytearray()
    while isinstance(event := await _next_event(connection, stream), h11.Data):
        body += event.data
        if len(body) > _LARGEST_BODY:
            raise h11.RemoteProtocolError(f"The request is larger than {_LARGEST_BODY:,} bytes.")
    path, _, query = head.target.decode("latin-1").partition("?")
    headers = {name.decode(): value.decode("latin-1") for name, value in head.headers}
    return HttpRequest(head.method.decode(), path, query, headers, bytes(body))


async def _next_event(connection: h11.Connection, stream: ByteStream) -> object:
    while (event := connection.next_event()) is h11.NEED_DATA:
        data = b""
        with suppress(anyio.EndOfStream):
            data = await stream.receive()
        connection.receive_data(data)
    return event
