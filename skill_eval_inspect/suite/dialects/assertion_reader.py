"""Reads one assertion, in any dialect, as claims for the grader or as checks."""

import re
from typing import Any

from skill_eval_inspect.checks.assertions import Assertion, Claim
from skill_eval_inspect.checks.kinds import CHECKS, Contains, Regex
from skill_eval_inspect.reading.documents import Fields, Node, read_document, snake_case
from skill_eval_inspect.reading.notes import Notes
from skill_eval_inspect.suite.dialects import names as dialects
from skill_eval_inspect.suite.dialects.assertion_meaning import (
    check_type,
    is_check,
    operand_key,
    other_names,
    refuse_unread_reversal,
    require_one_meaning,
    with_operand,
)
from skill_eval_inspect.suite.fixtures import FixtureFinder, merged
from skill_eval_inspect.text.quoting import quoted
from skill_eval_inspect.text.suggestions import nearest

_ARMS = {"with_only": "with_skill", "both": None}
_TEXT_OPTIONS = ("path", "value", "pattern", "expected", "run", "tool")
_REMARKS = ("id", "name", *dialects.REMARKS)


class AssertionReader:
    def __init__(self, finder: FixtureFinder, notes: Notes) -> None:
        self._finder, self._notes = finder, notes

    def read(self, node: Node, negate: bool = False) -> list[Assertion]:
        """`negate` is for an item of a negative list, such as `must_not`. Raises InputError for a bad assertion."""
        if isinstance(node.value, list):
            return [assertion for item in node.items() for assertion in self.read(item, negate)]
        if not isinstance(node.value, dict):
            return [Claim(text=node.text().strip(), negate=negate)]
        if len(node.value) == 1:
            ((key, value),) = node.value.items()
            name = snake_case(key)
            if name in CHECKS or name in dialects.CHECK_TYPES:
                options = value if isinstance(value, dict) else {operand_key(check_type(name)[0]): value}
                node = node.holding({"type": name} | options)
            elif name not in (*dialects.PROSE, "type", "name"):
                # What YAML makes of an unquoted sentence with a colon in it, or a group under a heading.
                group = node.child(str(key), value).items() or [node.holding("")]
                return [Claim(text=f"{key}: {item.prose()}".strip(), negate=negate) for item in group]
        return self._mapping(Fields(with_operand(node)), negate)

    def _mapping(self, fields: Fields, in_negative_list: bool) -> list[Assertion]:
        written = snake_case(fields.text("type") or "")
        kind, implied = check_type(written)
        words = fields.first(*dialects.PROSE, *(("value",) if written in dialects.GRADED_TYPES else ()))
        common = self._common(fields)
        if not is_check(kind, fields):
            text = self._sentence(written, words, fields, common["negate"])
            common |= {"text": text, "negate": common["negate"] != in_negative_list}
            refuse_unread_reversal(fields)
            self._notes.unused(fields, _REMARKS, "The grader is given the assertion's words alone.")
            return [fields.node.holding(common).parse(Claim)]
        if implied.get("negate") and (in_negative_list or common["negate"]):
            raise fields.node.error(
                f"has the negative type {quoted(written)} and is negated again, so it could mean either. "
                'List it under "assertions", without "negate".'
            )
        switches = _switches(kind, fields)
        flips = (common["negate"], in_negative_list, implied.get("negate", False), switches.get("negate", False))
        if implied.get("negate") and switches.get("negate"):
            raise fields.node.error(
                f'has the negative type {quoted(written)} and "expected": false, so it could mean either. Keep one.'
            )
        text_option = {"text": words.prose().strip() if words else None}
        values = common | text_option | implied | switches | {"negate": sum(flips) % 2 == 1}
        found = self._any_of(fields, values) if written == "contains_any" else self._checks(kind, fields, values)
        refuse_unread_reversal(fields)
        self._notes.unused(fields, _REMARKS, advice="")
        return found

    def _common(self, fields: Fields) -> dict[str, Any]:
        values = {key: node.value for key in ("negate", "weight") if (node := fields.first(key))}
        if arm := fields.text("arm"):
            values["arm"] = _ARMS.get(snake_case(arm), snake_case(arm))
        read = fields.node.holding(values | {"text": ""}).parse(Claim)
        return {"negate": read.negate, "weight": read.weight, "arm": read.arm}

    def _sentence(self, written: str, words: Node | None, fields: Fields, negated: bool) -> str:
        """What the grader is asked about an assertion that is no check."""
        node, kind = fields.node, check_type(written)[0]
        if not words and not fields.unused(_REMARKS):
            words = fields.first("name")
        meant = None if kind in CHECKS else nearest(written, CHECKS, 0.8)
        if meant and (not words or operand_key(meant) in fields.node.value.keys() - {"type"}):
            raise node.error(f"has the unknown type {quoted(written)}. Did you mean {quoted(meant)}?")
        if words:
            require_one_meaning(node, written, words, negated)
            return words.prose().strip()
        if kind in CHECKS:
            raise node.error(f'is a {kind} check with no "{operand_key(kind)}". Add one.')
        self._notes.warn(node.say('is no check that we know and has no "text", so the grader gets it as written.'))
        rest = {left.path[-1]: left.value for left in fields.every(*map(snake_case, node.value))}
        return node.holding(({"type": written} if written else {}) | rest).prose()

    def _checks(self, kind: str, fields: Fields, values: dict[str, Any]) -> list[Assertion]:
        model, aliases = CHECKS[kind], other_names(kind)
        keys = [field.alias or name for name, field in model.model_fields.items()]
        own = [key for key in keys if key not in (*Assertion.model_fields, "type", "expected_file")]
        nodes = {key: node for key in own if (node := fields.first(key, *aliases.get(key, ()), blank=True))}
        # Several values, or several paths, are a check each.
        operand = operand_key(kind)
        several = operand in ("value", "pattern", "path") and isinstance(nodes[operand].value, list)
        variants = [nodes | {operand: item} for item in nodes[operand].items()] if several else [nodes]
        checks: list[Assertion] = []
        for variant in variants:
            options = {key: node.text() if key in _TEXT_OPTIONS else node.value for key, node in variant.items()}
            if several and values["text"]:
                options["text"] = f"{values['text']} ({options[operand]})"
            options = values | options
            checks.append(fields.node.holding(options | self._resolved(kind, fields, variant, options)).parse(model))
        return checks

    def _any_of(self, fields: Fields, values: dict[str, Any]) -> list[Assertion]:
        """One pattern for all the texts, since any of them will do."""
        each = self._checks("contains", fields, values | {"text": None})
        if not (texts := [check for check in each if isinstance(check, Contains)]):
            return []
        pattern = "|".join(re.escape(check.value) for check in texts)
        shared = {key: value for key, value in texts[0] if key in Regex.model_fields and key != "type"}
        own = {"text": values["text"], "pattern": f"(?i){pattern}" if texts[0].ignore_case else pattern}
        return [fields.node.holding(shared | own).parse(Regex)]

    def _resolved(self, kind: str, fields: Fields, nodes: dict[str, Node], options: dict[str, Any]) -> dict[str, Any]:
        """The options that are written in one form and kept in another."""
        if kind == "command" and "files" in nodes:
            return {"files": merged(map(self._finder.entry, nodes["files"].items()), nodes["files"])}
        if kind == "regex":
            return {"pattern": _with_flags(options["pattern"], fields, options.get("ignore_case", False))}
        if kind == "json_schema" and isinstance(nodes["schema"].value, str):
            if not (file := self._finder.file(nodes["schema"])):
                raise self._finder.paths.missing(nodes["schema"])
            return {"schema": read_document(file.source).value}
        if kind == "file_equals" and nodes["expected"].path[-1] == "expected":
            file = self._finder.file(nodes["expected"])
            if not file and re.fullmatch(r"[\w.-]+(/[\w.-]+)+\.[A-Za-z]\w*", options["expected"]):
                advice = ' For literal text, write "value" in place of "expected".'
                raise self._finder.paths.missing(nodes["expected"], advice)
            return {"expected_file": file}
        if kind == "tool_order":
            if "tools" in nodes:
                return {"tools": [self._step(step) for step in nodes["tools"].items()]}
            return {"tools": [self._step(step) for step in fields.every("before", "after")], "first_calls": True}
        return {}

    def _step(self, node: Node) -> dict[str, Any]:
        if not isinstance(node.value, dict):
            return {"tool": node.text()}
        fields = Fields(node)
        step: dict[str, Any] = {"tool": fields.text("tool"), "pattern": fields.text("pattern", "input_match")}
        if succeeded := fields.first("succeeded"):
            step["succeeded"] = succeeded.truth()
        self._notes.unused(fields, advice="")
        return step


def _with_flags(pattern: str, fields: Fields, ignore_case: bool) -> str:
    flags = str(fields.node.value.get("flags")).replace("g", "")
    if re.fullmatch("[ims]+", flags):
        fields.every("flags")
    else:
        flags = ""
    if (switch := fields.first("ignore_case")) is not None:
        ignore_case = switch.truth()
    if ignore_case and "i" not in flags and not pattern.startswith("(?i)"):
        flags += "i"
    return f"(?{flags}){pattern}" if flags else pattern


def _switches(kind: str, fields: Fields) -> dict[str, bool]:
    """Options that other tools write the other way round."""
    values = fields.node.value
    others = {"case_sensitive": "ignore_case"} if kind in ("contains", "regex") else {}
    # Where `expected` can be the operand, it is a switch only beside a `value`.
    if kind != "file_equals" and (kind != "contains" or "value" in fields):
        others["expected"] = "negate"
    return {
        ours: not values[key] for key, ours in others.items() if isinstance(values.get(key), bool) and fields.first(key)
    }
