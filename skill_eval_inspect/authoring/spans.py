"""Finds where each value of a JSON or YAML text starts and ends."""

from dataclasses import dataclass, field

import yaml

from skill_eval_inspect.reading import json_syntax
from skill_eval_inspect.reading.documents import Key


@dataclass
class Span:
    start: int
    end: int
    bracketed: bool = False
    """Whether this is a list or mapping in JSON's style, with commas between its members."""
    members: dict[Key, "Span"] = field(default_factory=dict)
    keys: dict[Key, "Span"] = field(default_factory=dict)
    """Where each key of a mapping is written."""

    def at(self, path: tuple[Key, ...]) -> "Span":
        """Raises KeyError if nothing is written there, as for a key that YAML merges in with `<<`."""
        return self.members[path[0]].at(path[1:]) if path else self


def json_spans(text: str, start: int | None = None, end: int | None = None) -> Span:
    start = json_syntax.root(text)[0] if start is None else start
    span = Span(start, end or len(text.rstrip()), bracketed=True)
    for key, key_start, value_start, value_end in json_syntax.spans(text, start):
        span.members[key] = json_spans(text, value_start, value_end)
        if isinstance(key, str):
            span.keys[key] = Span(key_start, text.rindex('"', key_start, value_start) + 1)
    return span


def yaml_spans(text: str) -> Span:
    """An alias has its own start and end, and the members of the value that it stands for."""
    # The parser written in Python, because its positions count characters.
    events = yaml.parse(text, yaml.SafeLoader)
    anchored: dict[str | None, Span] = {}

    def read(event: yaml.Event) -> Span:
        assert isinstance(event, yaml.NodeEvent)
        start, end = _index(event.start_mark), _index(event.end_mark)
        span = Span(start, start + len(text[start:end].rstrip()))
        if isinstance(event, yaml.AliasEvent):
            original = anchored[event.anchor]
            return Span(span.start, span.end, original.bracketed, original.members, original.keys)
        anchored[event.anchor] = span
        if isinstance(event, yaml.CollectionStartEvent):
            span.bracketed = bool(event.flow_style)
            while not isinstance(inner := next(events), yaml.CollectionEndEvent):
                key: Key = len(span.members)
                if isinstance(event, yaml.MappingStartEvent):
                    key = getattr(inner, "value", "")
                    span.keys[key], inner = read(inner), next(events)
                span.members[key] = read(inner)
                span.end = span.members[key].end
            if span.bracketed:
                span.end = _index(inner.end_mark)
        return span

    return read(next(event for event in events if isinstance(event, yaml.NodeEvent)))


def _index(mark: object) -> int:
    assert isinstance(mark, yaml.Mark)
    return mark.index
