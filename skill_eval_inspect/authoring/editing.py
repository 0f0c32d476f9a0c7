"""Changes values in a JSON or YAML text, and leaves every other byte as its author wrote it."""

import json
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

from skill_eval_inspect.authoring.spans import Span, json_spans, yaml_spans
from skill_eval_inspect.reading import json_syntax
from skill_eval_inspect.reading.documents import Key, syntax_of
from skill_eval_inspect.reading.syntax import SyntaxFault

_BYTE_ORDER_MARK = "\ufeff"


class _Splice(NamedTuple):
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class SetKey:
    """Sets a key of the mapping at `path`. A new key goes after the key `after`, or else last."""

    path: tuple[Key, ...]
    key: str
    value: Any
    after: str | None = None

    def splice(self, text: str, root: Span) -> _Splice:
        mapping = root.at(self.path)
        if self.key in mapping.keys:
            return _Splice(mapping.keys[self.key].end, mapping.members[self.key].end, f": {spelled(self.value)}")
        before = self.after if self.after in mapping.keys else list(mapping.keys)[-1]
        key, end = mapping.keys[before], mapping.members[before].end
        if mapping.bracketed:
            return _Splice(end, end, f",{_gap_before(key, text)}{spelled(self.key)}: {spelled(self.value)}")
        # After any comment on the same line.
        end += len(text[end:].partition("\n")[0].rstrip("\r"))
        indent = " " * len(_line_before(key, text))
        return _Splice(end, end, f"{_newline(text)}{indent}{self.key}: {spelled(self.value)}")

    def apply(self, document: Any) -> None:
        reduce(operator.getitem, self.path, document)[self.key] = self.value


@dataclass(frozen=True)
class ReplaceItem:
    """Puts one or more values in place of the list item at `path`."""

    path: tuple[Key, ...]
    values: Sequence[Any]

    def splice(self, text: str, root: Span) -> _Splice:
        item = root.at(self.path)
        if root.at(self.path[:-1]).bracketed:
            separator = f",{_gap_before(item, text)}"
        else:
            dash = text.rindex("-", 0, item.start)
            separator = f"{_newline(text)}{' ' * len(_line_before(Span(dash, dash), text))}- "
        return _Splice(item.start, item.end, separator.join(map(spelled, self.values)))

    def apply(self, document: Any) -> None:
        *parent, index = self.path
        reduce(operator.getitem, parent, document)[int(index) : int(index) + 1] = self.values


Edit = SetKey | ReplaceItem


def edited(text: str, suffix: str, edits: Sequence[Edit]) -> tuple[str, list[Edit]]:
    """The text with the edits made, and those that were left out because they would have changed something else.

    The result is parsed again and compared with what the edits mean, so a wrong edit is never returned.
    """
    mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
    text, syntax = text.removeprefix(mark), syntax_of(suffix)
    root = json_spans(text) if syntax is json_syntax else yaml_spans(text)

    def attempt(some: Sequence[Edit]) -> str | None:
        changed, expected = text, syntax.parse(text)
        try:
            # Cases that share a YAML list ask for the same splice, which is made once.
            by_splice = {edit.splice(text, root): edit for edit in some}
            # From the end, so that no edit moves the text or the list items that another is about to change.
            for splice in sorted(by_splice, reverse=True):
                changed = changed[: splice.start] + splice.text + changed[splice.end :]
                by_splice[splice].apply(expected)
            return changed if syntax.parse(changed) == expected else None
        except (LookupError, ValueError, TypeError, SyntaxFault):
            return None

    if result := attempt(edits):
        return mark + result, []
    made: list[Edit] = []
    for edit in edits:
        if changed := attempt([*made, edit]):
            made, result = [*made, edit], changed
    return mark + (result or text), [edit for edit in edits if edit not in made]


def spelled(value: Any) -> str:
    """As JSON, which YAML reads too. Characters that YAML would take for line breaks or refuse are escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() or ord(char) > 0xFFFF else f"\\u{ord(char):04x}" for char in text)


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _line_before(span: Span, text: str) -> str:
    return text[text.rfind("\n", 0, span.start) + 1 : span.start]


def _gap_before(span: Span, text: str) -> str:
    """A new line with the same indent if the span starts a line, or else a space."""
    before = _line_before(span, text)
    return " " if before.strip() else _newline(text) + before
