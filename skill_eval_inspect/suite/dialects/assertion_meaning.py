"""Decides whether an assertion that is a mapping is a check or a sentence, and refuses one that could be either."""

import re

from skill_eval_inspect.checks.kinds import CHECKS
from skill_eval_inspect.checks.tools import TOOLS, canonical_tool
from skill_eval_inspect.reading.documents import Fields, Node, snake_case
from skill_eval_inspect.suite.dialects import names as dialects
from skill_eval_inspect.text.quoting import quoted

_FREE_TEXT_OPERANDS = ("contains", "regex", "file_equals", "command")
"""The checks whose operand may be any text, so that it cannot be told from a sentence."""


def check_type(written: str) -> tuple[str, dict[str, bool]]:
    """Our name for a type, and the options that the written name implies."""
    return dialects.CHECK_TYPES.get(written, (written, {}))


def other_names(kind: str) -> dict[str, tuple[str, ...]]:
    """What other dialects call a check's keys, the operand first. By default that is its first required field."""
    fields = CHECKS[kind].model_fields
    required = (field.alias or name for name, field in fields.items() if field.is_required())
    return dialects.OPERANDS.get(kind) or {next(required, "type"): ()}


def operand_key(kind: str) -> str:
    return next(iter(other_names(kind)))


def is_check(kind: str, fields: Fields) -> bool:
    """Whether the type is one of our checks, and its operand is there."""
    if kind not in CHECKS:
        return False
    if kind == "file_equals" and fields.node.value.get("expected") == "":
        return True
    names = (operand_key(kind), *other_names(kind)[operand_key(kind)])
    # A check with no required field has only its type, which the caller has read already.
    return names[0] == "type" or any(name in fields for name in names) or (kind == "tool_order" and "before" in fields)


def with_operand(node: Node) -> Node:
    """Moves an operand from a key that usually means something else, where that has one reading."""
    fields = Fields(node)
    written = snake_case(fields.text("type") or "")
    kind = check_type(written)[0]
    if written == "exit_success":
        return node.holding({"text": "The agent gives an answer"} | node.value | {"type": "regex", "pattern": r"\S"})
    if kind not in CHECKS or is_check(kind, fields):
        return node
    if kind == "contains" and (pattern := fields.first("pattern")):
        if re.search(r"[\\.^$*+?{}\[\]|()]", pattern.text()):
            raise pattern.error(
                'could be exact text or a regular expression. For exact text, rename it "value". For an expression, '
                f'make the type "{"not_regex" if check_type(written)[1].get("negate") else "regex"}".'
            )
        return node.holding(node.value | {"value": pattern.value, pattern.path[-1]: None})
    name = fields.text("name") or ""
    if kind == "tool_used" and (canonical_tool(name) in TOOLS or name.startswith("mcp__")):
        return node.holding(node.value | {"tool": name})
    return node


def require_one_meaning(node: Node, written: str, words: Node, negated: bool) -> None:
    """Refuses words for the grader that might have been meant as the operand, or as their own opposite."""
    kind, text = check_type(written)[0], words.prose().strip()
    as_sentence = 'For a sentence for the grader, remove "type", and write what must be true of a good run.'
    might_be_operand = kind in _FREE_TEXT_OPERANDS or (kind in CHECKS and text.isascii() and " " not in text)
    if might_be_operand and words.path[-1] in ("text", "name"):
        raise node.error(
            f"has the type {quoted(written)}, and {quoted(text, 60)} could be what to check for or a sentence for "
            f'the grader. For a check, rename "{words.path[-1]}" to "{operand_key(kind)}". {as_sentence}'
        )
    if not negated and not dialects.NEGATING_WORDS.isdisjoint(written.split("_")):
        raise node.error(
            f"has the type {quoted(written)}, and {quoted(text, 60)} could be what must be true or what must not "
            'happen. Remove "type", and list it under "assertions" if it must be true, or else under "must_not".'
        )


def refuse_unread_reversal(fields: Fields) -> None:
    """Call once the assertion is read. A key that is left over must not be one that could turn it round."""
    for node in fields.unused():
        key = snake_case(node.path[-1])
        if dialects.REVERSING_KEYS.get(key, ...) is node.value or key in dialects.OPERATOR_KEYS:
            raise node.error(
                'is not read here, and could turn the assertion round. Remove it, and add "negate": true if the '
                "assertion must not hold."
            )
