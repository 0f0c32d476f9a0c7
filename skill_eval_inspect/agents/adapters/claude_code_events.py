"""Reads the events that Claude Code prints under `--output-format stream-json`."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from skill_eval_inspect.agents.adapters.base import Launch, ToolResult, TurnReport
from skill_eval_inspect.text.shortening import shorten

_Event = dict[str, Any]
_BLOCKING_EXIT_CODE = 2
"""A hook that exits with this has done its job, which was to say no."""


def read_events(printed: str, launch: Launch) -> TurnReport:
    events = list(_events(printed))
    answers = [str(event.get("result") or "") for event in events if event.get("type") == "result"]
    start = next((event for event in events if event.get("subtype") == "init"), {})
    errors = [shorten(str(error.get("message")), 300) for error in start.get("plugin_errors", ())]
    is_loaded = not start or any(plugin.get("path") != "builtin" for plugin in start.get("plugins", ()))
    return TurnReport(
        answer=answers[-1].strip() if answers else "",
        results=dict(_results(events)),
        plugin_refusal=(" ".join(errors) or "It gave no reason.") if launch.plugin_root and not is_loaded else None,
        plugin_faults=[*errors, *_dead_servers(start, launch), *_failed_hooks(events), *_unfinished_hooks(events)],
    )


def _events(printed: str) -> Iterator[_Event]:
    for line in printed.split("\n"):
        # The last line is cut off if the CLI was stopped.
        with suppress(ValueError, TypeError):
            yield dict(json.loads(line))


def _results(events: Sequence[_Event]) -> Iterator[tuple[str, ToolResult]]:
    contents = (event["message"]["content"] for event in events if event.get("type") == "user")
    for block in (block for content in contents if isinstance(content, list) for block in content):
        if block["type"] == "tool_result":
            text = block.get("content") or ""
            if not isinstance(text, str):
                text = "\n".join(part.get("text", f"({part['type']})") for part in text)
            yield block["tool_use_id"], ToolResult(text, bool(block.get("is_error")))


def _dead_servers(start: _Event, launch: Launch) -> Iterator[str]:
    for server in start.get("mcp_servers", ()):
        if server["status"] in ("failed", "needs-auth") and server["name"] not in launch.mocked_servers:
            yield f"the MCP server {server['name'].rpartition(':')[2]} did not start"


def _failed_hooks(events: Sequence[_Event]) -> Iterator[str]:
    for event in events:
        failed = event.get("subtype") == "hook_response" and event.get("outcome") == "error"
        if failed and event.get("exit_code") != _BLOCKING_EXIT_CODE:
            printed = shorten(" ".join(str(event.get("output", "")).split()), 150)
            yield f"a {event.get('hook_event')} hook failed ({printed or 'with no message'})"


def _unfinished_hooks(events: Sequence[_Event]) -> Iterator[str]:
    """An agent that has answered is given `command_seconds` to exit."""
    ended = {event.get("hook_id") for event in events if event.get("subtype") == "hook_response"}
    for event in events:
        if (
            event.get("subtype") == "hook_started"
            and event.get("hook_event") == "Stop"
            and event["hook_id"] not in ended
        ):
            yield "a Stop hook was cut off at limits.command_seconds"
