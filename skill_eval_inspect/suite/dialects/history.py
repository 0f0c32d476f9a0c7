"""Reads `history_file`: a Claude Code session, saved as JSON lines, that a case's prompt continues."""

import json
from pathlib import Path
from typing import Any

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.reading.documents import Fields, read_text
from skill_eval_inspect.suite.cases import History, PastCall, PastMessage
from skill_eval_inspect.suite.dialects.draft import Draft
from skill_eval_inspect.text.quoting import located

_FIX = "Use a session file that Claude Code saved, with one JSON message on each line."


class _Block(Frozen):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] = {}
    tool_use_id: str = ""
    content: "str | list[_Block]" = ""
    is_error: bool | None = None


class _Message(Frozen):
    role: str
    content: str | list[_Block]

    def blocks(self, kind: str) -> list[_Block]:
        return [block for block in self.content if isinstance(block, _Block) and block.type == kind]


def read_history(fields: Fields, draft: Draft, root: Path | None = None) -> None:
    if not (node := fields.first("history_file")):
        return
    if not (file := draft.finder.file(node, root)):
        raise draft.finder.paths.missing(node)
    draft.values["history"] = read_session(file.source)


def read_session(file: Path) -> History:
    transcript = read_text(file)
    if not (messages := _joined(_messages(transcript, file))):
        raise InputError(f"{located(file)}: holds no message. {_FIX}")
    return History(transcript=transcript, messages=messages)


def _messages(transcript: str, file: Path) -> list[_Message]:
    """The main conversation, without subagents' messages and the session's bookkeeping."""
    messages = []
    for number, line in enumerate(transcript.split("\n"), 1):
        try:
            entry = json.loads(line) if line.strip() else {}
            is_a_subagents = entry.get("isSidechain") or entry.get("parent_tool_use_id")
            if entry.get("type") in ("user", "assistant") and not is_a_subagents:
                messages.append(
                    _Message.model_validate({"role": entry["type"], "content": entry["message"]["content"]})
                )
        except (ValueError, RecursionError, AttributeError, LookupError, TypeError):
            raise InputError(f"{located(file, number)}: not a message of a session. {_FIX}") from None
    return messages


def _joined(messages: list[_Message]) -> tuple[PastMessage, ...]:
    """Puts each result with its call, and joins the lines over which Claude Code spreads one reply."""
    results = {block.tool_use_id: block for message in messages for block in message.blocks("tool_result")}
    joined: list[PastMessage] = []
    same_reply = False
    for message in messages:
        text = _text(message.content)
        calls = tuple(_call(block, results.get(block.id)) for block in message.blocks("tool_use"))
        if message.role == "user":
            same_reply = False
            if text:
                joined.append(PastMessage(role="user", text=text))
        elif text or calls:
            if same_reply:
                start = joined.pop()
                text, calls = "\n".join(filter(None, [start.text, text])), start.calls + calls
            joined.append(PastMessage(role="assistant", text=text, calls=calls))
            same_reply = True
    return tuple(joined)


def _call(use: _Block, result: _Block | None) -> PastCall:
    output, failed = (_text(result.content), bool(result.is_error)) if result else ("Interrupted.", True)
    return PastCall(id=use.id, tool=use.name, input=use.input, output=output, failed=failed)


def _text(content: str | list[_Block]) -> str:
    return content if isinstance(content, str) else "\n".join(block.text for block in content if block.text)
