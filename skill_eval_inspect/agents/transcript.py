"""Reads a conversation in the same terms whichever agent had it."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from inspect_ai.model import ChatMessage, ChatMessageTool
from inspect_ai.tool import ToolCall as ModelToolCall

from skill_eval_inspect.agents.code_mode import calls_in, printed_by
from skill_eval_inspect.checks.tools import canonical_tool
from skill_eval_inspect.config.settings import Artifact
from skill_eval_inspect.grading.story import Step
from skill_eval_inspect.records.steps import ToolCall

_READS = re.compile(r"\b(cat|head|tail|less|more|sed|awk|nl|bat|grep|rg|open|read\w*)\b", re.IGNORECASE)


def steps(messages: Sequence[ChatMessage]) -> Iterator[Step]:
    """All that followed the task. A user's message counts only as a reply: agents also put loaded skills in one."""
    results = {message.tool_call_id: message for message in messages if isinstance(message, ChatMessageTool)}
    awaiting_user = False
    for message in messages:
        if message.role == "assistant":
            if message.text.strip():
                yield "agent", _whole(message.text)
            for call in message.tool_calls or ():
                yield from tool_calls(call, results.get(call.id))
            awaiting_user = not message.tool_calls
        elif message.role == "user" and awaiting_user:
            yield "user", _whole(message.text)
            awaiting_user = False


def tool_calls(call: ModelToolCall, result: ChatMessageTool | None = None) -> list[ToolCall]:
    """The call itself, or those that its script makes."""
    nested = calls_in(str(call.arguments.get("input", ""))) if call.function.rpartition("__")[2] == "exec" else []
    calls = [
        ToolCall(
            tool=canonical_tool(tool.rpartition("__")[2]),
            input=_whole(json.dumps(arguments, ensure_ascii=False)),
            output="(given with another call of the same script)",
            failed=bool(result and result.error),
        )
        for tool, arguments in nested or [(call.function, call.arguments)]
    ]
    # A script has one output. It goes with any read of a skill, so that it is kept from the grader as that read is.
    place = next((n for n, made in enumerate(calls) if "skills/" in made.command and _READS.search(made.command)), -1)
    output = "" if result is None else result.error.message if result.error else result.text
    calls[place] = calls[place].model_copy(update={"output": _whole(printed_by(output) if nested else output)})
    return calls


def answer(told: Sequence[Step], artifact: Artifact) -> str:
    """What the agent handed in, or else said last."""
    for step in reversed(told):
        if artifact.mode == "tool" and isinstance(step, ToolCall) and step.tool == artifact.tool_name:
            return step.argument("content")
        if artifact.mode != "tool" and isinstance(step, tuple) and step[0] == "agent":
            return step[1]
    return ""


def skill_loaded_by(call: ToolCall, names: Iterable[str]) -> str | None:
    """The skill that this call loads or whose SKILL.md it reads. The model's words never count."""
    if call.failed:
        return None
    if call.tool == "skill":
        asked = call.argument("skill", "name").lstrip("/").rpartition(":")[2]
        return asked if asked in names else None
    read = call.path if call.tool == "read_file" else call.command if _READS.search(call.command) else ""
    if "SKILL.md" not in read:
        return None
    return next((name for name in names if re.search(rf"skills/({re.escape(name)}|\*)(?![\w.-])", read)), None)


def _whole(text: str) -> str:
    """A reply that was cut short can end in half of a surrogate pair, which no file can hold."""
    return text.encode(errors="replace").decode()
