"""Builds a run's one conversation from the model calls of an agent CLI and its subagents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageTool, ChatMessageUser
from inspect_ai.tool import ToolCall

from skill_eval_inspect.agents.adapters.base import Speaker, ToolResult
from skill_eval_inspect.agents.transcript import result_message


@dataclass
class _Thread:
    speaker: Speaker
    started_by: ToolCall | None
    """For a subagent, the call that delegated to it."""
    unanswered: dict[str, ToolCall] = field(default_factory=dict)
    seen: set[tuple[int, str]] = field(default_factory=set)


class Recorder:
    """Records one turn. It only adds to `messages`, so what the CLI later compacts or clears stays in the record."""

    def __init__(self, messages: list[ChatMessage], prompt: str, renamed: Mapping[str, str]) -> None:
        """`renamed` has the name to record for each tool that the CLI calls by another."""
        self._renamed = renamed
        self._messages = messages
        self._prompt = prompt.strip()
        self._threads: dict[str, _Thread] = {}
        self._delegations: list[ToolCall] = []
        self.main_thread: str | None = None
        self._answered = False

    def subagent(self, speaker: Speaker) -> str | None:
        """The name to record it under; None for the main agent. A CLI that the agent itself starts is a subagent."""
        if speaker.subagent:
            # The CLI's requests give no name for a plugin's subagents.
            call = thread.started_by if (thread := self._threads.get(speaker.thread)) else None
            return str(call.arguments["subagent_type"]) if call else speaker.subagent
        self.main_thread = self.main_thread or speaker.thread
        return None if speaker.thread == self.main_thread else "nested agent"

    def add_request(self, speaker: Speaker, request: Sequence[ChatMessage]) -> list[tuple[ToolCall, ChatMessageTool]]:
        """Adds what is new in a request, which repeats its whole thread. Returns the calls that it answers."""
        if not (thread := self._threads.get(speaker.thread)):
            started_by = self._take_delegation(request) if speaker.subagent else None
            thread = self._threads[speaker.thread] = _Thread(speaker, started_by)
        last_reply = max((n for n, message in enumerate(request) if message.role == "assistant"), default=-1)
        answered = []
        for place, message in enumerate(request):
            if isinstance(message, ChatMessageTool):
                if call := thread.unanswered.pop(message.tool_call_id or "", None):
                    answered.append((call, message))
                    self._add(speaker, message)
            elif message.role == "user" and place > last_reply and (place, message.text) not in thread.seen:
                thread.seen.add((place, message.text))
                if added := self._without_prompt(message):
                    self._add(speaker, ChatMessageUser(content=added, metadata={"injected": True}))
        return answered

    def add_reply(self, speaker: Speaker, reply: ChatMessageAssistant) -> None:
        calls = [replace(c, function=self._renamed.get(c.function, c.function)) for c in reply.tool_calls or ()]
        self._threads[speaker.thread].unanswered |= {call.id: call for call in calls}
        self._delegations += [call for call in calls if {"subagent_type", "prompt"} <= call.arguments.keys()]
        if self.subagent(speaker) is None:
            self._answered = not calls
        self._add(speaker, reply.model_copy(update={"tool_calls": calls or None}))

    def add_results(self, results: Mapping[str, ToolResult]) -> None:
        """Adds those that no request carried, because a hook or a limit stopped the agent that was to get them."""
        for thread in self._threads.values():
            for call in thread.unanswered.values():
                if result := results.get(call.id):
                    self._add(thread.speaker, result_message(call, result.text, failed=result.failed))

    def is_finished(self) -> bool:
        """Whether the main agent has answered, and no agent waits for the result of a call."""
        waiting = (thread for thread in self._threads.values() if thread.unanswered)
        return self._answered and all(map(self._has_returned, waiting))

    def _has_returned(self, thread: _Thread) -> bool:
        """Whether it is a subagent whose caller waited for it and has its result. It may have been cut off."""
        if not (call := thread.started_by) or call.arguments.get("run_in_background") is not False:
            return False
        return not any(call.id in other.unanswered for other in self._threads.values())

    def _take_delegation(self, request: Sequence[ChatMessage]) -> ToolCall | None:
        """The call whose prompt opens this subagent's first request."""
        parts = (part for message in request if message.role == "user" for part in message.content_list)
        briefs = {part.text.strip() for part in parts if part.type == "text"}
        for call in self._delegations:
            if str(call.arguments["prompt"]).strip() in briefs:
                self._delegations.remove(call)
                return call
        return None

    def _add(self, speaker: Speaker, message: ChatMessage) -> None:
        self._messages.append(marked(message, self.subagent(speaker)))

    def _without_prompt(self, message: ChatMessage) -> str:
        """The user's own words are in the conversation already."""
        texts = (part.text for part in message.content_list if part.type == "text")
        return "\n".join(text for text in texts if text.strip() != self._prompt)


def marked(message: ChatMessage, subagent: str | None) -> ChatMessage:
    if subagent is None:
        return message
    return message.model_copy(update={"metadata": {**(message.metadata or {}), "subagent": subagent}})
