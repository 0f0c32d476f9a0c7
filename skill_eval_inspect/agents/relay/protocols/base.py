"""What the relay needs to know about a model API."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any, ClassVar

import httpx2
from inspect_ai.agent import AgentBridge
from inspect_ai.model import ChatMessage, Content, ContentText, Model, ModelOutput

from skill_eval_inspect.agents.relay.http import HttpRequest, HttpResponse, Json
from skill_eval_inspect.models.attempt import silence_limit
from skill_eval_inspect.models.failures import NoReplyError

_NOT_FORWARDED = {
    *("authorization", "x-api-key", "api-key", "cookie", "openai-organization", "openai-project"),
    *("host", "connection", "keep-alive", "upgrade", "te", "expect", "proxy-authorization"),
    *("content-length", "content-encoding", "transfer-encoding", "accept-encoding"),
}
"""Headers that choose an account, or that belong to one connection."""


class WireProtocol(ABC):
    """An API whose requests Inspect can translate for any model."""

    @abstractmethod
    async def translate(self, request: HttpRequest, body: Json, bridge: AgentBridge) -> HttpResponse:
        """Answers the request through Inspect's bridge, with provider-side tools off."""


class StreamError(Exception):
    """A reply began as a success, and then reported an error."""

    def __init__(self, status: int, error: Json) -> None:
        self.status = status
        self.error = error


class NativeProtocol(WireProtocol):
    """An API whose requests go to the provider as they are, when the provider speaks it too."""

    sdk: ModuleType
    path: ClassVar[str]
    """Relative to the base URL of the SDK's client."""
    forbidden_fields: ClassVar[Sequence[str]]
    """Those that make the provider reach out, use what the account has stored, or charge other prices."""

    @abstractmethod
    def is_spoken_by(self, model: Model) -> bool: ...

    @abstractmethod
    def tools(self, body: Json) -> list[Json]:
        """Every tool that the request declares."""

    @abstractmethod
    def provider_side_work(self, body: Json) -> Iterator[str]:
        """The tools that the provider would run for this request, and the files that it would fetch."""

    @abstractmethod
    def messages(self, body: Json) -> list[ChatMessage]:
        """The request's text, calls and results, for the record. Unlike Inspect's readers, it skips unknown parts."""

    @abstractmethod
    async def read_reply(self, reply: HttpResponse) -> tuple[ModelOutput, HttpResponse]:
        """The provider's reply for the record, and for the CLI. Raises StreamError or NoReplyError."""

    def forbidden(self, body: Json) -> list[str]:
        return [*(name for name in self.forbidden_fields if body.get(name)), *self.provider_side_work(body)]

    async def send(self, model: Model, request: HttpRequest, body: Json) -> tuple[ModelOutput, HttpResponse]:
        """Sends the CLI's request with the host's key. Failures are raised as the SDK's, which Inspect retries."""
        client = model.api.client  # type: ignore[attr-defined]
        headers = {name: value for name, value in request.headers.items() if name not in _NOT_FORWARDED}
        # The SDK merges headers by their exact spelling, so each of its own must be replaced under that spelling.
        spellings = {name.lower(): name for name in client.default_headers}
        sent = await client.post(
            self.path + ("?beta=true" if request.query == "beta=true" else ""),
            # What was checked is what is sent, even if the CLI's bytes could be read in two ways.
            content=json.dumps(body | {"model": model.name}, separators=(",", ":")).encode(),
            cast_to=httpx2.Response,
            options={
                "headers": {spellings.get(name, name): value for name, value in headers.items()},
                "timeout": silence_limit(streamed=bool(body.get("stream"))),
            },
        )
        try:
            return await self.read_reply(HttpResponse(200, sent.content, sent.headers.get("content-type", "")))
        except StreamError as failure:
            document = {"type": "error", "error": failure.error}
            response = httpx2.Response(failure.status, json=document, request=sent.request)
            raise self.sdk.APIStatusError(str(failure.error), response=response, body=document) from None


def events_in(stream: bytes) -> Iterator[Json]:
    """The JSON of each server-sent event."""
    for line in stream.splitlines():
        if line.startswith(b"data:") and line[5:].strip() != b"[DONE]":
            yield read_json(line[5:])


def read_json(data: bytes) -> Any:
    try:
        return json.loads(data)
    except ValueError:
        raise ended_early() from None


def ended_early() -> NoReplyError:
    return NoReplyError("The provider's reply ended early.")


def text_parts(content: str | list[Json] | None) -> list[Content]:
    """A part that is not text, such as an image, is shown by its type."""
    if isinstance(content, str):
        return [ContentText(text=content)]
    return [ContentText(text=part["text"] if "text" in part else f"[{part.get('type')}]") for part in content or ()]


def objects_in(value: object, *, skip: str = "") -> Iterator[Json]:
    """Every JSON object in the value, at any depth, except under the key `skip`."""
    if isinstance(value, dict):
        yield value
        value = [inner for key, inner in value.items() if key != skip]
    if isinstance(value, list):
        for inner in value:
            yield from objects_in(inner, skip=skip)
