"""Every kind of check, by the `type` that a suite gives it. To add one, subclass `Check` and list it here."""

from skill_eval_inspect.checks.assertions import Check, Command
from skill_eval_inspect.checks.content_checks import Contains, FileEquals, JsonSchema, Regex
from skill_eval_inspect.checks.file_checks import FileExists, FileUnchanged
from skill_eval_inspect.checks.tool_checks import ToolOrder, ToolUsed

__all__ = [
    "CHECKS",
    "Contains",
    "FileEquals",
    "FileExists",
    "FileUnchanged",
    "JsonSchema",
    "Regex",
    "ToolOrder",
    "ToolUsed",
]

CHECKS: dict[str, type[Check | Command]] = {
    "file_exists": FileExists,
    "file_unchanged": FileUnchanged,
    "file_equals": FileEquals,
    "contains": Contains,
    "regex": Regex,
    "json_schema": JsonSchema,
    "command": Command,
    "tool_used": ToolUsed,
    "tool_order": ToolOrder,
}
