"""Turns a conversation into steps, in the same terms whichever agent had it."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from inspect_ai.model import ChatMessage, ChatMessageTool
from inspect_ai.tool import ToolCall, ToolCallError

from skill_eval_inspect.agents.code_mode import calls_in, outputs_of
from skill_eval_inspect.checks.tools import canonical_tool
from skill_eval_inspect.config.settings import Artifact
from skill_eval_inspect.grading.passages import PassageFinder
from skill_eval_inspect.records.steps import Step
from skill_eval_inspect.skill.skill import Skill

_EXIT_CODE = re.compile(r"^(?:\[Exit code|Exit [Cc]ode:|Process exited with code) -?[1-9]", re.MULTILINE)
_OUR_SERVER = "mcp__eval__"
"""The prefix under which an agent CLI is offered the tools that run on the host."""


def steps_of(messages: Sequence[ChatMessage]) -> list[Step]:
    """The case's history, if it has one, and all that followed the task. Text that was injected is no step."""
    results = {message.tool_call_id: message for message in messages if isinstance(message, ChatMessageTool)}
    steps: list[Step] = []
    turn = 1
    for message in messages:
        marks = message.metadata or {}
        subagent, is_history = marks.get("subagent"), bool(marks.get("history"))
        found: list[Step] = []
        if message.role == "assistant":
            if message.text.strip():
                found.append(Step(kind="agent", text=_storable(message.text)))
            for call in message.tool_calls or ():
                found += _calls(call, results.get(call.id))
        elif message.role == "user" and (is_history or "follow_up" in marks):
            found.append(Step(kind="user", text=_storable(marks.get("follow_up", message.text))))
            turn += not is_history
        steps += [step.model_copy(update={"turn": 0 if is_history else turn, "subagent": subagent}) for step in found]
    return steps


def opening_of(messages: Sequence[ChatMessage]) -> tuple[str, str]:
    """The system prompt and the task, as the main agent got them."""
    own = [message for message in messages if not {"subagent", "history", "follow_up"} & set(message.metadata or {})]
    opening = own[: next((place for place, message in enumerate(own) if message.role == "assistant"), len(own))]
    system, task = ("\n\n".join(m.text for m in opening if m.role == role) for role in ("system", "user"))
    return _storable(system), _storable(task)


def answer_in(steps: Sequence[Step], artifact: Artifact) -> str:
    """What the agent handed in, or else the main agent's last message."""
    for step in reversed([step for step in steps if step.turn]):
        if artifact.mode == "tool" and step.tool == artifact.tool_name:
            return step.argument("content")
        if artifact.mode != "tool" and step.kind == "agent" and not step.subagent:
            return step.text
    return ""


def loaded_skills(messages: Sequence[ChatMessage], skills: Iterable[Skill]) -> list[str]:
    """The names of the skills whose instructions stand in these messages, in the order in which they came.

    The model's own words never count, and nor do a rejected call or a command that only names SKILL.md.
    """
    bodies = {skill.name: _own_lines(skill) for skill in skills}
    finder = _finder(tuple(bodies.items()))
    calls = {c.id: c for m in messages if m.role == "assistant" for c in m.tool_calls or ()}
    loaded: dict[str, None] = {}
    for message in messages:
        text = "" if message.role == "assistant" else message.text
        if isinstance(message, ChatMessageTool) and (call := calls.get(message.tool_call_id or "")):
            made = _calls(call, message)
            text = "\n".join(step.output for step in made)
            if (name := made[-1].loaded_skill) in bodies:
                loaded[name] = None
                continue
        loaded |= {passage.file.partition("/")[0]: None for passage in finder.find(text)}
    return list(loaded)


def result_message(call: ToolCall, text: str, *, failed: bool) -> ChatMessageTool:
    """The result of a call that Inspect did not run, in the form that `steps_of` reads."""
    error = ToolCallError("unknown", text) if failed else None
    return ChatMessageTool(content=text, tool_call_id=call.id, function=call.function, error=error)


def _storable(text: str) -> str:
    """A reply that was cut short can end in half of a surrogate pair, which no file can hold."""
    return text.encode(errors="replace").decode()


def _calls(call: ToolCall, result: ChatMessageTool | None) -> list[Step]:
    """The call itself or, for one of Codex's scripts, the calls that it makes."""
    is_script = call.function.rpartition("__")[2] == "exec" and "input" in call.arguments
    nested = calls_in(str(call.arguments["input"])) if is_script else []
    printed = "(no result)" if result is None else result.error.message if result.error else _text_of(result)
    calls, outputs = (
        (nested, outputs_of(printed, len(nested))) if nested else ([(call.function, call.arguments)], [printed])
    )
    return [
        Step(
            kind="call",
            tool=_tool_name(tool),
            own_name="" if tool == _tool_name(tool) else tool,
            input=_storable(json.dumps(arguments, ensure_ascii=False)),
            output=_storable(output),
            failed=result is None or bool(result.error) or _reports_failure(tool, output),
            call_id=call.id,
        )
        for (tool, arguments), output in zip(calls, outputs, strict=True)
    ]


def _reports_failure(tool: str, output: str) -> bool:
    """A shell tool named `bash` returns an error for a command that fails. The others only print its exit code."""
    return _tool_name(tool) == "bash" and tool.lower() != "bash" and bool(_EXIT_CODE.search(output))


def _tool_name(called: str) -> str:
    """An MCP tool keeps its server in its name. Any other prefix is a namespace of the agent's own."""
    is_mcp = called.startswith("mcp__") and not called.startswith(_OUR_SERVER)
    return called if is_mcp else canonical_tool(called.rpartition("__")[2])


def _text_of(result: ChatMessageTool) -> str:
    if isinstance(result.content, str):
        return result.content
    return "\n".join(part.text if part.type == "text" else f"({part.type})" for part in result.content)


def _own_lines(skill: Skill) -> str:
    """The skill's instructions, unless they only repeat its description, which the model sees without loading it."""
    return "" if skill.body.strip() in skill.description else skill.body


@lru_cache(maxsize=64)
def _finder(bodies: tuple[tuple[str, str], ...]) -> PassageFinder:
    return PassageFinder({f"{name}/SKILL.md": [body] for name, body in bodies}, shortest_file=1)
