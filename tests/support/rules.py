"""What each provider's documentation says that it rejects. A rule yields one line for each fault in a request."""

import base64
import io
import re
from itertools import pairwise

from PIL import Image

_MB = 1_000_000
_TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")


def faults(request):
    """Empty for a request that its provider would accept."""
    return list(_RULES[request.dialect](request))


def _anthropic(request):
    body = request.body
    if request.size > 32 * _MB:
        yield "the request is larger than 32 MB"
    if not body.get("max_tokens"):
        yield "max_tokens is required"
    turns = [(m["role"], _blocks(m["content"])) for m in body["messages"] if m["role"] != "system"]
    yield from _conversation(
        turns,
        calls=lambda block: block.get("type") == "tool_use" and block["id"],
        results=lambda block: block.get("type") == "tool_result" and block["tool_use_id"],
    )
    said = [_blocks(body.get("system") or []), [blocks for _, blocks in turns]]
    for block in _content(said):
        if block.get("type") == "text" and not block["text"].strip():
            yield "text content blocks must contain non-whitespace text"
    if sum("cache_control" in block for block in [body, *_content(said), *body.get("tools", [])]) > 4:
        yield "at most 4 blocks may have cache_control"
    sources = [block["source"] for block in _content(said) if block.get("type") == "image"]
    images = [(source["media_type"], source["data"]) for source in sources]
    yield from _images(images, most=100, side=2000 if len(images) > 20 else 8000, encoded_bytes=5 * _MB)
    yield from _tool_names(request)
    if format := body.get("output_format") or body.get("output_config", {}).get("format"):
        yield from _schema(format["schema"], all_required=False)


def _converse(request):
    body = request.body
    if request.size > 20 * _MB:
        yield "the request is larger than 20 MB"
    turns = [(message["role"], message["content"]) for message in body["messages"]]
    yield from _conversation(
        turns,
        calls=lambda block: block.get("toolUse", {}).get("toolUseId"),
        results=lambda block: block.get("toolResult", {}).get("toolUseId"),
    )
    if any(one[0] == other[0] for one, other in pairwise(turns)):
        yield "a conversation must alternate between user and assistant roles"
    blocks = list(_content([body.get("system", []), [blocks for _, blocks in turns]]))
    if any("text" in block and not block["text"].strip() for block in blocks):
        yield "the text field in a ContentBlock is blank"
    if "toolConfig" not in body and any("toolUse" in block for block in blocks):
        yield "toolConfig must be defined when using toolUse and toolResult blocks"
    images = [(f"image/{b['image']['format']}", b["image"]["source"]["bytes"]) for b in blocks if "image" in b]
    yield from _images(images, most=20, side=8000, encoded_bytes=5 * _MB)
    yield from _tool_names(request)
    if format := body.get("additionalModelRequestFields", {}).get("output_config", {}).get("format"):
        yield from _schema(format["schema"], all_required=False)


def _responses(request):
    items = request.messages
    called = {item["call_id"] for item in items if item.get("type") in ("function_call", "custom_tool_call")}
    answered = {
        item["call_id"] for item in items if item.get("type") in ("function_call_output", "custom_tool_call_output")
    }
    if called != answered:
        yield "each tool call needs one output, and each output a call"
    if request.body.get("max_output_tokens", 16) < 16:
        yield "max_output_tokens must be at least 16"
    urls = [block["image_url"] for block in _content(items) if block.get("type") == "input_image"]
    yield from _openai(request, urls, request.body.get("text", {}).get("format", {}), request.body.get("tools", []))


def _chat(request):
    waiting = set()
    for message in request.messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                yield "a tool message must answer a preceding tool call"
            waiting.discard(message["tool_call_id"])
        else:
            if waiting:
                yield "tool calls must be followed by a tool message for each"
            waiting = {call["id"] for call in message.get("tool_calls") or []}
        if message.get("content") in (None, []) and not message.get("tool_calls"):
            yield "a message needs content"
        if message["role"] != "user" and any(block.get("type") == "image_url" for block in _content(message)):
            yield "only user messages may hold images"
    urls = [block["image_url"]["url"] for block in _content(request.messages) if block.get("type") == "image_url"]
    tools = [tool["function"] for tool in request.body.get("tools") or []]
    yield from _openai(request, urls, (request.body.get("response_format") or {}).get("json_schema", {}), tools)


def _google(request):
    if request.size > 20 * _MB:
        yield "the request is larger than 20 MB"
    if not all(content.get("parts") for content in request.messages):
        yield "contents.parts must not be empty"


def _openai(request, image_urls, format, tools):
    if request.size > 50 * _MB:
        yield "the request is larger than 50 MB"
    images = [re.fullmatch(r"data:(.*?);base64,(.*)", url).groups() for url in image_urls]
    yield from _images(images, most=500, side=65_535, encoded_bytes=20 * _MB)
    yield from _tool_names(request)
    for strict in (one for one in (format, *tools) if one.get("strict")):
        yield from _schema(strict.get("schema") or strict["parameters"], all_required=True)


def _conversation(turns, calls, results):
    """The order of messages, as Anthropic and Bedrock want it."""
    if not turns or turns[0][0] != "user" or turns[-1][0] != "user":
        yield "the conversation must start and end with a user message"
    waiting = set()
    for role, blocks in turns:
        if not blocks:
            yield "all messages must have non-empty content"
        answered = set(filter(None, map(results, blocks)))
        if answered - waiting or (role == "assistant" and waiting):
            yield "each tool call needs its result in the next message, and each result a call"
        waiting = (waiting - answered) | set(filter(None, map(calls, blocks)))
    if waiting:
        yield "a tool call has no result"


def _images(images, most, side, encoded_bytes):
    if len(images) > most:
        yield f"a request may hold {most} images"
    for media_type, data in images:
        try:
            image = Image.open(io.BytesIO(base64.b64decode(data)))
        except OSError:
            yield "an image could not be processed"
            continue
        if image.format not in ("PNG", "JPEG", "GIF", "WEBP") or media_type != image.get_format_mimetype():
            yield f"an image of type {image.format} is unsupported, or is not the {media_type} that it claims to be"
        if max(image.size) > side or len(data) > encoded_bytes:
            yield f"an image exceeds {side} pixels a side or {encoded_bytes} bytes"


def _schema(schema, all_required):
    if schema.get("type") == "object":
        if schema.get("additionalProperties") is not False:
            yield "'additionalProperties' must be false on every object"
        if all_required and set(schema.get("required", [])) != set(schema.get("properties", {})):
            yield "'required' must include every key in 'properties'"
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", []), schema.get("items")]
    for one in filter(None, inner):
        yield from _schema(one, all_required)


def _tool_names(request):
    names = list(filter(None, request.tools))
    yield from (f"the tool name {name!r} is not allowed" for name in names if not _TOOL_NAME.fullmatch(name))


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _content(value):
    """Every content block, including those in tool results but not what is in a tool call's arguments."""
    if isinstance(value, list):
        for item in value:
            yield from _content(item)
    elif isinstance(value, dict):
        yield value
        yield from _content([value.get(key) for key in ("content", "output", "toolResult")])


_RULES = {"anthropic": _anthropic, "converse": _converse, "responses": _responses, "chat": _chat, "google": _google}
