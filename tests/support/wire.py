"""The Anthropic, OpenAI, Bedrock and Google wire formats, reduced to what a scripted model needs."""

import json
import uuid
from dataclasses import dataclass, field

_DIALECTS = {"messages": "anthropic", "responses": "responses", "completions": "chat", "converse": "converse"}


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    size: int = 0

    @property
    def dialect(self):
        return "google" if "contents" in self.body else _DIALECTS[self.path.split("?")[0].rpartition("/")[2]]

    @property
    def raw(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def messages(self):
        return self.body.get("messages") or self.body.get("contents") or self.body["input"]

    @property
    def system(self):
        inline = [m for m in self.messages if m.get("role") in ("system", "developer")]
        return text_of(
            [self.body.get("system"), self.body.get("instructions"), self.body.get("systemInstruction"), inline]
        )

    @property
    def text(self):
        """All but the system prompt."""
        return text_of([m for m in self.messages if m.get("role") not in ("system", "developer")])

    @property
    def last(self):
        """The newest message: a tool's result, after a call."""
        return text_of(self.messages[-1])

    @property
    def turn(self):
        return sum(
            m.get("role") in ("assistant", "model") or m.get("type", "").endswith("_call") for m in self.messages
        )

    @property
    def tools(self):
        listed = self.body.get("tools") or self.body.get("toolConfig", {}).get("tools") or []
        listed = [*listed, *(tool for m in self.messages if m.get("type") == "additional_tools" for tool in m["tools"])]
        flat = [inner for tool in listed for inner in tool.get("tools") or tool.get("functionDeclarations") or [tool]]
        return [(tool.get("function") or tool.get("toolSpec") or tool).get("name") for tool in flat]


@dataclass
class Reply:
    text: str = ""
    tool: str | None = None
    arguments: dict = field(default_factory=dict)
    namespace: str | None = None
    status: int = 200
    input_tokens: int = 100
    output_tokens: int = 10
    cached_tokens: int = 0
    written_tokens: int = 0
    """Tokens written to the prompt cache."""
    for_an_hour: bool = False
    cut_short: bool = False
    """The model reached `max_tokens`."""
    refused: bool = False
    failed_midway: bool = False
    """A router's Chat Completions reply ends in an error, with status 200."""
    events: int | None = None
    """A stream ends after this many."""
    code: str | None = None
    """With a `status`, the provider's name for the error, whose message is `text`."""
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})
    """Sent with an error."""


def text_of(value):
    if isinstance(value, list):
        return "\n".join(filter(None, map(text_of, value)))
    if isinstance(value, dict):
        return text_of([value.get(key) for key in ("text", "content", "output", "toolResult", "error", "parts")])
    return value if isinstance(value, str) else ""


def encode(request, reply):
    """The response's content type and body."""
    if reply.status != 200:
        return _error(request, reply)
    encoders = {
        "anthropic": _anthropic,
        "responses": _responses,
        "chat": _chat,
        "converse": _converse,
        "google": _google,
    }
    kind, text = encoders[request.dialect](request, reply, uuid.uuid4().hex)
    if reply.events is not None:
        text = "".join(f"{event}\n\n" for event in text.split("\n\n")[: reply.events])
    return kind, text


def _error(request, reply):
    message = reply.text or "scripted failure"
    if request.dialect == "converse":
        kinds = {400: "Validation", 403: "AccessDenied", 429: "Throttling", 503: "ServiceUnavailable"}
        return _json(
            {"__type": reply.code or kinds.get(reply.status, "InternalServer") + "Exception", "message": message}
        )
    if request.dialect == "google":
        return _json({"error": {"code": reply.status, "message": message, "status": reply.code or "UNKNOWN"}})
    kinds = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}
    error = {"type": kinds.get(reply.status, "api_error"), "message": message}
    return _json({"type": "error", "error": error | ({"code": reply.code} if reply.code else {})})


def _json(document):
    return "application/json", json.dumps(document)


def _stream(*events):
    return "text/event-stream", "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def _stop_reason(reply, refused, tool, cut_short, otherwise):
    return refused if reply.refused else tool if reply.tool else cut_short if reply.cut_short else otherwise


def _anthropic(request, reply, id):
    usage = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
    usage["cache_read_input_tokens"] = reply.cached_tokens
    usage["cache_creation_input_tokens"] = reply.written_tokens
    hour = reply.written_tokens if reply.for_an_hour else 0
    usage["cache_creation"] = {
        "ephemeral_1h_input_tokens": hour,
        "ephemeral_5m_input_tokens": reply.written_tokens - hour,
    }
    if reply.tool:
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": reply.tool, "input": reply.arguments}
        empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    else:
        block = {"type": "text", "text": reply.text}
        empty, delta = {"text": ""}, {"type": "text_delta", "text": reply.text}
    stop = {"stop_reason": _stop_reason(reply, "refusal", "tool_use", "max_tokens", "end_turn")}
    message = {
        "id": f"msg_{id}",
        "type": "message",
        "role": "assistant",
        "model": request.body["model"],
        "usage": usage,
    }
    if not request.body.get("stream"):
        return _json(message | stop | {"content": [block]})
    return _stream(
        {"type": "message_start", "message": message | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": block | empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    )


def _responses(request, reply, id):
    if reply.tool == "exec":
        item = {"type": "custom_tool_call", "call_id": id, "name": "exec", "input": reply.arguments["input"]}
    elif reply.tool:
        item = {"type": "function_call", "call_id": id, "name": reply.tool, "arguments": json.dumps(reply.arguments)}
        item |= {"namespace": reply.namespace} if reply.namespace else {}
    else:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        if reply.refused:
            content = [{"type": "refusal", "refusal": "I cannot help with that."}]
        item = {"type": "message", "role": "assistant", "content": content}
    prompt = reply.input_tokens + reply.cached_tokens + reply.written_tokens
    usage = {"input_tokens": prompt, "output_tokens": reply.output_tokens, "total_tokens": prompt + reply.output_tokens}
    usage |= {
        "input_tokens_details": {"cached_tokens": reply.cached_tokens, "cache_write_tokens": reply.written_tokens}
    }
    usage |= {"output_tokens_details": {"reasoning_tokens": 0}}
    response = {"id": f"resp_{id}", "object": "response", "created_at": 0, "model": request.body["model"]}
    done = response | {"status": "completed", "output": [item | {"id": id, "status": "completed"}], "usage": usage}
    if not request.body.get("stream"):
        return _json(done)
    return _stream(
        {"type": "response.created", "response": response | {"output": []}},
        {"type": "response.completed", "response": done},
    )


def _chat(request, reply, id):
    message = {"role": "assistant", "content": reply.text or None}
    if reply.tool:
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        message["tool_calls"] = [{"id": id, "type": "function", "function": function}]
    if reply.refused:
        message["refusal"] = "I cannot help with that."
    reason = "error" if reply.failed_midway else _stop_reason(reply, "stop", "tool_calls", "length", "stop")
    choice = {"index": 0, "finish_reason": reason}
    usage = {"prompt_tokens": reply.input_tokens, "completion_tokens": reply.output_tokens}
    usage = usage | {"total_tokens": sum(usage.values())} if reply.input_tokens else None
    completion = {"id": id, "object": "chat.completion", "created": 0, "model": request.body["model"]}
    if not request.body.get("stream"):
        return _json(completion | {"choices": [choice | {"message": message}], "usage": usage})
    for call in message.get("tool_calls", []):
        call["index"] = 0
    chunks = [{"choices": [{"index": 0, "delta": message}]}, {"choices": [choice | {"delta": {}}], "usage": usage}]
    events = [json.dumps(completion | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks]
    return "text/event-stream", "".join(f"data: {event}\n\n" for event in (*events, "[DONE]"))


def _converse(request, reply, id):
    call = {"toolUse": {"toolUseId": id, "name": reply.tool, "input": reply.arguments}}
    usage = {"inputTokens": reply.input_tokens, "outputTokens": reply.output_tokens}
    usage |= {"cacheReadInputTokens": reply.cached_tokens, "cacheWriteInputTokens": reply.written_tokens}
    return _json(
        {
            "output": {"message": {"role": "assistant", "content": [call if reply.tool else {"text": reply.text}]}},
            "stopReason": _stop_reason(reply, "content_filtered", "tool_use", "max_tokens", "end_turn"),
            "usage": usage | {"totalTokens": sum(usage.values())},
            "metrics": {"latencyMs": 1},
        }
    )


def _google(request, reply, id):
    part = (
        {"functionCall": {"id": id, "name": reply.tool, "args": reply.arguments}}
        if reply.tool
        else {"text": reply.text}
    )
    finish = _stop_reason(reply, "SAFETY", "STOP", "MAX_TOKENS", "STOP")
    usage = {"promptTokenCount": reply.input_tokens, "candidatesTokenCount": reply.output_tokens}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": finish, "index": 0}
    return _json({"candidates": [candidate], "usageMetadata": usage | {"totalTokenCount": sum(usage.values())}})
