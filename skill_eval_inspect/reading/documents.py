"""Reads a JSON or YAML file into values that carry their file and line, for messages."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading import bounds, json_syntax
from skill_eval_inspect.reading.syntax import Member, SyntaxFault, pasting_slip
from skill_eval_inspect.text.quoting import located, printable, quoted

SUFFIXES = (".json", ".yaml", ".yml")
Key = str | int
Model = TypeVar("Model", bound=BaseModel)


def read_text(file: Path) -> str:
    """The file's text with `\\n` line endings and no byte-order mark."""
    try:
        if not file.is_file():
            raise InputError(f"{located(file)}: {'not a file' if file.exists() else 'no such file'}. Check the path.")
        if file.stat().st_size > bounds.DOCUMENT_BYTES:
            limit = bounds.DOCUMENT_BYTES // 10**6
            raise InputError(f"{located(file)}: larger than {limit} MB. Split it, or move data into files of its own.")
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{located(file, line)}: not UTF-8 text. Save the file as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{located(file)}: cannot be read: {error.strerror}.") from None


def syntax_of(suffix: str) -> ModuleType:
    if suffix.lower() == ".json":
        return json_syntax
    from skill_eval_inspect.reading import yaml_syntax

    return yaml_syntax


class Document:
    """One file's text. A value's line is looked up only when a message needs it."""

    def __init__(self, file: Path, text: str) -> None:
        self.file, self.text = file, text
        self.syntax = syntax_of(file.suffix)
        self._members: dict[tuple[Key, ...], dict[Key, Member]] = {}

    def parse(self) -> "Node":
        try:
            node = Node(self.syntax.parse(self.text), self)
        except SyntaxFault as fault:
            fix = fault.fix and (pasting_slip(self.text, fault.line) or fault.fix)
            where = located(self.file, fault.line)
            raise InputError(printable(f"{where}: {fault} {fix}".rstrip())) from None
        _require_plain(node.value, (), node)
        return node

    def line(self, path: tuple[Key, ...]) -> int:
        while path and path[-1] not in self._members_at(path[:-1]):
            path = path[:-1]
        return self._members_at(path[:-1])[path[-1]].line if path else 1

    def losses(self) -> Iterator[str]:
        """A message for each duplicate key, and each YAML text that a comment cuts short."""
        pending = [self._root]
        while pending:
            seen: dict[Key, int] = {}
            for key, line, inside in self.syntax.members(self.text, pending.pop()):
                if key in seen and key != "<<":
                    where = located(self.file, line)
                    yield f"{where}: {quoted(key)} is also on line {seen[key]}, and only the last is read. Merge them."
                seen[key] = line
                pending.append(inside)
        for line in [] if self.syntax is json_syntax else self.syntax.cut_by_comments(self.text):
            where = located(self.file, line)
            yield f'{where}: YAML drops the text from " #" on. Put the value in quotes, or a space after the "#".'

    @cached_property
    def _root(self) -> object:
        return self.syntax.root(self.text)

    def _members_at(self, path: tuple[Key, ...]) -> dict[Key, Member]:
        if path not in self._members:
            parent = self._members_at(path[:-1]).get(path[-1]) if path else Member("", 1, self._root)
            found = self.syntax.members(self.text, parent.inside) if parent else []
            self._members[path] = {member.key: member for member in found}
        return self._members[path]


@dataclass(frozen=True)
class Node:
    """A value in a document, with the keys that lead to it."""

    value: Any
    document: Document
    path: tuple[Key, ...] = ()
    owner: str = ""
    """What messages call the case or query that holds the value."""
    owner_depth: int = 0

    def child(self, key: Key, value: Any) -> "Node":
        return Node(value, self.document, (*self.path, key), self.owner, self.owner_depth)

    def holding(self, value: Any) -> "Node":
        return replace(self, value=value)

    def known_as(self, owner: str) -> "Node":
        return replace(self, owner=owner, owner_depth=len(self.path))

    def items(self) -> list["Node"]:
        """The items of a list. A lone value is a list of one, and nulls and blanks are left out."""
        if not isinstance(self.value, list):
            return [] if is_blank(self.value) else [self]
        return [self.child(index, item) for index, item in enumerate(self.value) if not is_blank(item)]

    def text(self) -> str:
        if isinstance(self.value, dict | list):
            raise self.error(f"must be text, not {self.kind}. Put it in quotes.")
        return json.dumps(self.value) if isinstance(self.value, bool) else str(self.value)

    def truth(self) -> bool:
        if (word := self.prose().strip().lower()) not in ("true", "yes", "false", "no"):
            raise self.error("must be true or false.")
        return word in ("true", "yes")

    def prose(self) -> str:
        """The value as text for a model to read, whatever its shape."""
        return json.dumps(self.value, ensure_ascii=False) if isinstance(self.value, dict | list) else self.text()

    def parse(self, model: type[Model]) -> Model:
        try:
            return model.model_validate(self.value)
        except ValidationError as error:
            fault = error.errors()[0]
            cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
            cause = {"missing": "is missing", "extra_forbidden": "is not a known key"}.get(fault["type"], cause)
            raise replace(self, path=(*self.path, *fault["loc"])).error(f"{cause.rstrip('.')}.") from None

    @property
    def kind(self) -> str:
        kinds = {dict: "a mapping", list: "a list", str: "text", bool: "true or false", type(None): "nothing"}
        return kinds.get(type(self.value), "a number")

    @property
    def where(self) -> str:
        place = located(self.document.file, self.document.line(self.path))
        return f"{place}, {self.owner}" if self.owner else place

    def say(self, message: str) -> str:
        keys = "".join(f"[{key}]" if isinstance(key, int) else f".{key[:60]}" for key in self.path[self.owner_depth :])
        return printable(f"{self.where}: {keys.removeprefix('.')} {message}" if keys else f"{self.where}: {message}")

    def error(self, message: str) -> InputError:
        return InputError(self.say(message))


class Fields:
    """Reads a mapping's keys, however they are cased or hyphenated, and remembers which were not read."""

    def __init__(self, node: Node) -> None:
        if not isinstance(node.value, dict):
            raise node.error(f"must be a mapping of keys to values, not {node.kind}.")
        self.node = node
        self.asked: set[str] = set()
        self._left = [(snake_case(key), node.child(str(key), value)) for key, value in node.value.items()]

    def __contains__(self, name: str) -> bool:
        return any(key == name and not is_blank(node.value) for key, node in self._left)

    def every(self, *names: str) -> list[Node]:
        self.asked.update(names)
        found = [node for name in dict.fromkeys(names) for key, node in self._left if key == name]
        self._left = [(key, node) for key, node in self._left if key not in names]
        return [node for node in found if not is_blank(node.value)]

    def first(self, *names: str, blank: bool = False) -> Node | None:
        """The value under the first of the names that has one. With `blank`, an empty text or list is one."""
        self.asked.update(names)
        for name in names:
            for index, (key, node) in enumerate(self._left):
                if key == name and not (node.value is None if blank else is_blank(node.value)):
                    return self._left.pop(index)[1]
        return None

    def text(self, *names: str) -> str | None:
        node = self.first(*names)
        return node.text() if node else None

    def items(self, *names: str) -> list[Node]:
        return [item for node in self.every(*names) for item in node.items()]

    def unused(self, ignoring: Sequence[str] = ()) -> list[Node]:
        return [node for key, node in self._left if key not in ignoring and not is_blank(node.value)]


def read_document(file: Path) -> Node:
    text = read_text(file)
    if not text.strip():
        raise InputError(f"{located(file)}: the file is empty. Fill it in, or delete it.")
    return Document(file, text).parse()


def is_blank(value: object) -> bool:
    return not value.strip() if isinstance(value, str) else value in (None, [], {})


def snake_case(key: object) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[- ]", "_", unicodedata.normalize("NFKC", str(key)).strip()).lower()


def _require_plain(value: object, path: tuple[Key, ...], root: Node) -> None:
    """Refuses a value that could not be written out again as JSON."""
    fault = None
    if len(path) > bounds.NESTING:
        fault = f"nested more than {bounds.NESTING} levels deep. Flatten it."
    elif isinstance(value, dict):
        for key, item in value.items():
            _require_plain(key, path, root)
            _require_plain(item, (*path, str(key)), root)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            _require_plain(item, (*path, index), root)
    elif isinstance(value, str):
        if re.search(r"[\0\ud800-\udfff]", value):
            fault = "holds a NUL or half of a surrogate pair. Remove that escape."
    elif not isinstance(value, int | float | None):
        fault = "has a YAML tag that JSON has no value for. Remove the tag."
    if fault:
        raise InputError(f"{located(root.document.file, root.document.line(path))}: {fault}")
