"""Reads YAML so that `no`, `007`, `1:30` and dates stay text, and aliases cannot fill the memory."""

import re
from typing import TYPE_CHECKING, Any

import yaml

from skill_eval_inspect.reading import bounds
from skill_eval_inspect.reading.syntax import Member, SpelledFloat, SyntaxFault

if TYPE_CHECKING:
    _Base = yaml.SafeLoader
else:
    _Base = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"0|-?[1-9][0-9]{0,30}",
    "float": r"-?[0-9]*\.[0-9]+(?:[eE][-+]?[0-9]+)?",
    "merge": r"<<",
}
_BYTES_PER_VALUE = 40


class _Loader(_Base):
    yaml_implicit_resolvers = {
        None: [(f"tag:yaml.org,2002:{tag}", re.compile(rf"(?:{form})\Z")) for tag, form in _SCALARS.items()]
    }


_Loader.add_constructor("tag:yaml.org,2002:float", lambda _, node: SpelledFloat(node.value))


def parse(text: str) -> Any:
    try:
        _measure(text)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = ", ".join(filter(None, [error.context, error.problem]))
        fix = 'Indent with spaces, and put quotes around text that holds ": " or starts with punctuation.'
        raise SyntaxFault(f"not valid YAML: {cause}.", mark.line + 1 if mark else 1, fix) from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError, RecursionError) as error:
        # PyYAML lets a constructor's own exception through, as for `!!int x`.
        raise SyntaxFault(f"not valid YAML: {str(error).partition(chr(10))[0]}.") from None


def _measure(text: str) -> None:
    """Refuses YAML that is too large or too deep, from its events, before any value is built."""
    size = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
        line = event.start_mark.line + 1 if event.start_mark else 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            size += _BYTES_PER_VALUE
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = size - start
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + _BYTES_PER_VALUE
            size += sizes[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in opened):
                raise SyntaxFault("a YAML alias holds itself. Write the value out.", line)
            size += sizes.get(event.anchor, 0)
        if len(opened) > bounds.NESTING:
            raise SyntaxFault(f"nested more than {bounds.NESTING} levels deep. Flatten it.", line)
        if size > bounds.EXPANDED_YAML_BYTES:
            limit = bounds.EXPANDED_YAML_BYTES // 10**6
            raise SyntaxFault(f"expands to more than {limit} MB. Use fewer YAML aliases, or split the file.", line)


def root(text: str) -> object:
    return yaml.compose(text, _Loader)


def members(_: str, node: object) -> list[Member]:
    if isinstance(node, yaml.MappingNode):
        return [Member(str(key.value), key.start_mark.line + 1, value) for key, value in node.value]
    if isinstance(node, yaml.SequenceNode):
        return [Member(index, value.start_mark.line + 1, value) for index, value in enumerate(node.value)]
    return []


def cut_by_comments(text: str) -> list[int]:
    """The lines on which unquoted text runs into a `#word`, as in `closes #42`, and so ends early."""
    if not re.search(r"\S +#\w", text):
        return []
    lines = [*text.splitlines(), ""]
    ends = (
        event.end_mark for event in yaml.parse(text, _Loader) if isinstance(event, yaml.ScalarEvent) and not event.style
    )
    return [end.line + 1 for end in ends if end and re.match(r" +#\w", lines[end.line][end.column :])]


def value_span(text: str, key: str) -> tuple[int, int] | None:
    """Where the value of a top-level key is written, without the blank lines after it."""
    node = yaml.compose(text, yaml.SafeLoader)
    for name, value in reversed(node.value if isinstance(node, yaml.MappingNode) else []):
        if name.value == key:
            start, last = value.start_mark.index, value
            # A block collection ends where the next key starts, so comments in between would go with it.
            while isinstance(last, yaml.CollectionNode) and not last.flow_style:
                last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
            return start, start + len(text[start : last.end_mark.index].rstrip())
    return None
