"""Reads one assertion, in any dialect, as claims for the grader or deterministic checks."""

import re
from typing import Any, TypeGuard

from skill_eval_inspect.checks.assertions import Assertion, Claim
from skill_eval_inspect.checks.kinds import CHECKS, Contains, Regex
from skill_eval_inspect.checks.tools import TOOLS, canonical_tool
from skill_eval_inspect.reading.documents import Fields, Node, read_document, snake_case
from skill_eval_inspect.reading.notes import Notes
from skill_eval_inspect.suite.dialects import names as dialects
from skill_eval_inspect.suite.fixtures import FixtureFinder, merged
from skill_eval_inspect.text.quoting import quoted
from skill_eval_inspect.text.suggestions import nearest

_ARMS = {"with_only": "with_skill", "both": None}
_TEXT_OPTIONS = ("path", "value", "pattern", "expected", "run", "tool")
_REMARKS = ("id", "name", *dialects.REMARKS)
_LABEL = re.compile(r"[a-z0-9]+([_-][a-z0-9]+)+")
_NEGATIVE_TYPE = re.compile(r"(?<![a-z])(not|absent|absence|negative|forbidden)(?![a-z])")
_NEGATION = re.compile(r"(?i)\b(no|not|cannot|never|none|nothing|neither|without|avoid\w*|omit\w*|absent|free)\b|n't")


class AssertionReader:
    def __init__(self, finder: FixtureFinder, notes: Notes) -> None:
        self._finder, self._notes = finder, notes

    def read(self, node: Node, negate: bool = False) -> list[Assertion]:
        if isinstance(node.value, list):
            return [assertion for item in node.items() for assertion in self.read(item, negate)]
        if not isinstance(node.value, dict):
            return [Claim(text=node.text().strip(), negate=negate)]
        if len(node.value) == 1:
            ((key, value),) = node.value.items()
            name = snake_case(key)
            if name in CHECKS or name in dialects.CHECK_TYPES:
                operand = next(iter(dialects.OPERANDS[_check_type(name)[0]]))
                node = node.holding({"type": name} | (value if isinstance(value, dict) else {operand: value}))
            elif name not in (*dialects.PROSE, "type", "name"):
                # What YAML makes of an unquoted sentence with a colon in it, or a group under a heading.
                group = node.child(str(key), value).items() or [node.holding("")]
                return [Claim(text=f"{key}: {item.prose()}".strip(), negate=negate) for item in group]
        return self._mapping(Fields(self._with_operand(node)), negate)

    def _with_operand(self, node: Node) -> Node:
        """Finds an operand under a key that elsewhere holds prose, a label or another check's operand."""
        fields = Fields(node)
        kind, implied = _check_type(snake_case(fields.text("type") or ""))
        if kind not in CHECKS or _has_operand(kind, fields):
            return node
        keys = node.value
        prose, text = [key for key in dialects.PROSE if key in fields], keys.get("text")
        if kind == "contains" and prose == ["text"] and _is_word(text) and not _LABEL.fullmatch(text):
            return node.holding(keys | {"value": text, "text": None})
        if kind == "contains" and "pattern" in fields and not prose:
            self._notes.warn(node.say('has a "pattern", which is read as a regular expression. For text, use "value".'))
            return node.holding(keys | {"type": "not_regex" if implied.get("negate") else "regex"})
        name = keys.get("name")
        if kind == "tool_used" and _is_word(name) and (not prose or canonical_tool(name) in TOOLS):
            return node.holding(keys | {"tool": name})
        return node

    def _mapping(self, fields: Fields, negate: bool) -> list[Assertion]:
        node = fields.node
        written = snake_case(fields.text("type") or "")
        kind, implied = _check_type(written)
        words = fields.first(*dialects.PROSE, *(("value",) if written in dialects.GRADED_TYPES else ()))
        common = self._common(fields, negate) | {"text": words.prose().strip() if words else None}
        found: list[Assertion]
        if kind in CHECKS and _has_operand(kind, fields):
            implied = _switches(kind, fields) | implied
            negated = common["negate"] != implied.get("negate", False)
            values = common | implied | {"negate": negated}
            found = self._any_of(fields, values) if written == "contains_any" else self._checks(kind, fields, values)
        else:
            if not words:
                common["text"] = self._without_prose(written, fields)
            elif kind == "contains" and words.path[-1] == "text" and (path := fields.text("path", "file")):
                self._notes.warn(node.say('has no "value", so the grader decides it. For exact text, rename "text".'))
                common["text"] = node.holding({"type": written, "path": path, "text": words.value}).prose()
            elif not common["negate"] and _may_be_inverted(written, words.prose()):
                self._notes.warn(
                    node.say(
                        f"has the type {quoted(written)}, but the grader checks that its words hold. "
                        'If they must not, add "negate": true.'
                    )
                )
            # The prose of a `not_contains` already says "not", so what the type implies is left out.
            found = [node.holding(common).parse(Claim)]
        graded = "The grader is given the assertion's words alone."
        self._notes.unused(fields, _REMARKS, graded if found and isinstance(found[0], Claim) else "")
        return found

    def _common(self, fields: Fields, negate: bool) -> dict[str, Any]:
        values = {key: node.value for key in ("negate", "weight") if (node := fields.first(key))}
        if arm := fields.text("arm"):
            values["arm"] = _ARMS.get(snake_case(arm), snake_case(arm))
        read = fields.node.holding(values | {"text": ""}).parse(Claim)
        return {"negate": read.negate != negate, "weight": read.weight, "arm": read.arm}

    def _without_prose(self, written: str, fields: Fields) -> str:
        node = fields.node
        kind = _check_type(written)[0]
        if (name := fields.text("name")) and not fields.unused(_REMARKS):
            return name
        if kind in CHECKS:
            operand = next(iter(dialects.OPERANDS[kind]))
            raise node.error(f'is a {kind} check with no "{operand}". Add one, or a "text" for the grader.')
        if meant := nearest(written, CHECKS, 0.8):
            raise node.error(f"has the unknown type {quoted(written)}. Did you mean {quoted(meant)}?")
        self._notes.warn(node.say('is no check that we know and has no "text", so the grader gets it as written.'))
        rest = {left.path[-1]: left.value for left in fields.every(*map(snake_case, node.value))}
        return node.holding(({"type": written} if written else {}) | rest).prose()

    def _checks(self, kind: str, fields: Fields, values: dict[str, Any]) -> list[Assertion]:
        model, aliases = CHECKS[kind], dialects.OPERANDS[kind]
        keys = [field.alias or name for name, field in model.model_fields.items()]
        own = [key for key in keys if key not in (*Assertion.model_fields, "type", "expected_file")]
        nodes = {key: node for key in own if (node := fields.first(key, *aliases.get(key, ()), blank=True))}
        # Several values, or several paths, are a check each.
        operand = next(iter(aliases))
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
        pattern = "(?i)" * texts[0].ignore_case + "|".join(re.escape(check.value) for check in texts)
        return [fields.node.holding(values | {"pattern": pattern, "path": texts[0].path}).parse(Regex)]

    def _resolved(self, kind: str, fields: Fields, nodes: dict[str, Node], options: dict[str, Any]) -> dict[str, Any]:
        """The options that are written one way and held another."""
        if kind == "command" and "files" in nodes:
            return {"files": merged(map(self._finder.entry, nodes["files"].items()), nodes["files"])}
        flags = fields.node.value.get("flags")
        if kind == "regex" and re.fullmatch("[ims]+", inline := str(flags).replace("g", "")):
            fields.every("flags")
            return {"pattern": f"(?{inline}){options['pattern']}"}
        if kind == "json_schema" and isinstance(nodes["schema"].value, str):
            if not (file := self._finder.file(nodes["schema"])):
                raise self._finder.missing(nodes["schema"])
            return {"schema": read_document(file.source).value}
        if kind == "file_equals" and nodes["expected"].path[-1] == "expected":
            file = self._finder.file(nodes["expected"])
            if not file and re.fullmatch(r"[\w.-]+(/[\w.-]+)+\.[A-Za-z]\w*", options["expected"]):
                raise self._finder.missing(
                    nodes["expected"], ' For literal text, write "value" in place of "expected".'
                )
            return {"expected_file": file}
        if kind == "tool_order":
            if "tools" in nodes:
                return {"tools": [self._step(step) for step in nodes["tools"].items()]}
            return {"tools": [self._step(step) for step in fields.every("before", "after")], "first_calls": True}
        return {}

    def _step(self, node: Node) -> dict[str, str | None]:
        if not isinstance(node.value, dict):
            return {"tool": node.text()}
        fields = Fields(node)
        step = {"tool": fields.text("tool"), "pattern": fields.text("pattern", "input_match")}
        self._notes.unused(fields, advice="")
        return step


def _check_type(written: str) -> tuple[str, dict[str, bool]]:
    return dialects.CHECK_TYPES.get(written, (written, {}))


def _switches(kind: str, fields: Fields) -> dict[str, bool]:
    """Options that other tools write the other way round."""
    values = fields.node.value
    others = {"case_sensitive": "ignore_case"} if kind == "contains" else {}
    # Where `expected` can be the operand, it is a switch only beside a `value`.
    if kind != "file_equals" and (kind != "contains" or "value" in fields):
        others["expected"] = "negate"
    return {
        ours: not values[key] for key, ours in others.items() if isinstance(values.get(key), bool) and fields.first(key)
    }


def _may_be_inverted(written: str, words: str) -> bool:
    """The type says "not", and English words do not."""
    return bool(_NEGATIVE_TYPE.search(written)) and words.isascii() and not _NEGATION.search(words)


def _is_word(value: object) -> TypeGuard[str]:
    """No sentence is one word, except in a script that is written without spaces."""
    return isinstance(value, str) and re.fullmatch(r"[!-~]+", value) is not None


def _has_operand(kind: str, fields: Fields) -> bool:
    operand, others = next(iter(dialects.OPERANDS[kind].items()))
    if kind == "file_equals" and fields.node.value.get("expected") == "":
        return True
    return any(name in fields for name in (operand, *others)) or (kind == "tool_order" and "before" in fields)
