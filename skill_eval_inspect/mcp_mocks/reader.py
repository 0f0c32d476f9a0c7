"""Reads `mocks/<server>/<tool>.md`, with `_server.md`, `_tools.json` and `.replay/`, into mocked servers."""

import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from pydantic import AliasChoices, AliasPath, ConfigDict, Field

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.mcp_mocks.arguments import pattern_of
from skill_eval_inspect.mcp_mocks.servers import Arguments, MockServer, MockTool, Recording, plain_name
from skill_eval_inspect.mcp_mocks.templates import file_globs
from skill_eval_inspect.reading import front_matter
from skill_eval_inspect.reading.documents import Node, read_document, read_text
from skill_eval_inspect.reading.notes import Notes
from skill_eval_inspect.reading.patterns import valid_pattern
from skill_eval_inspect.reading.walking import is_within, real, walk
from skill_eval_inspect.text.quoting import located, quoted
from skill_eval_inspect.text.suggestions import did_you_mean

_REPLAY_FOLDER = ".replay"
_SERVER_FILE = "_server.md"
_LISTING_FILE = "_tools.json"
_LONGEST_TOOL_NAME = 64
_NAME = re.compile(r"(?!.*__)[A-Za-z0-9_-]+")


class _MockHeader(Frozen):
    model_config = ConfigDict(extra="forbid")

    type: Literal["fixed", "agent"] = "fixed"
    expect: Arguments | None = None
    error: bool = False
    abort_when: str | None = None
    tools: tuple[str, ...] = ()


class _ListedTool(Frozen):
    name: str
    description: str | None = None
    input_schema: Arguments | None = Field(None, alias="inputSchema")


class _ToolListing(Frozen):
    """A saved reply to MCP's `tools/list`, whole or only its result."""

    tools: tuple[_ListedTool, ...] = Field(validation_alias=AliasChoices("tools", AliasPath("result", "tools")))


def read_mock_servers(
    folders: Sequence[Path], boundary: Path, notes: Notes, *, plugin: str | None = None, declared: Collection[str] = ()
) -> tuple[MockServer, ...]:
    """The servers that these `mocks/` folders define. A later folder's mock of a tool replaces an earlier one's.

    No file is read from outside `boundary`. `declared` holds the names of the plugin's own servers.
    """
    own = {plain_name(written): name for name in declared for written in (name, f"plugin_{plugin}_{name}")}
    by_name: dict[str, list[Path]] = {}
    for folder in folders:
        for server in sorted(folder.glob("[!.]*/")):
            if any(server.glob("*.md")) or (server / _LISTING_FILE).exists():
                _require_name(server.name, server)
                by_name.setdefault(own.get(server.name, server.name), []).append(server)
    servers = []
    for name, layers in by_name.items():
        if name not in declared and (suggestion := did_you_mean(name, declared, 0.8)):
            notes.warn(f"{located(layers[0])}: the plugin declares no server of this name.{suggestion}")
        if tools := _read_tools(layers, boundary):
            mocked = MockServer(name=name, plugin=plugin if name in declared else None, tools=tools)
            servers.append(mocked)
            if len(longest := max(map(mocked.tool_name, tools), key=len)) > _LONGEST_TOOL_NAME:
                notes.warn(
                    f"{located(layers[0])}: some providers refuse a tool's name of over {_LONGEST_TOOL_NAME} "
                    f"characters, such as {quoted(longest)}. If yours does, shorten the server's name."
                )
    return tuple(servers)


def _read_tools(layers: list[Path], boundary: Path) -> tuple[MockTool, ...]:
    tools: dict[str, MockTool] = {}
    listed: dict[str, _ListedTool] = {}
    for folder in layers:
        # _server.md is read first, so that a tool's own file replaces it.
        for file in sorted(folder.glob("[!.]*.md"), key=lambda file: (file.name != _SERVER_FILE, file.name)):
            tools |= {tool.name: tool for tool in _read_mock(_inside(file, boundary), boundary)}
        if (file := folder / _LISTING_FILE).exists():
            listed = {tool.name: tool for tool in read_document(_inside(file, boundary)).parse(_ToolListing).tools}
    return tuple(_described(tool, listed.get(name)) for name, tool in sorted(tools.items()))


def _described(tool: MockTool, listed: _ListedTool | None) -> MockTool:
    listed = listed or _ListedTool(name=tool.name)
    description = listed.description or f"Calls {tool.name}."
    return tool.model_copy(
        update={"description": description, "input_schema": listed.input_schema or tool.input_schema}
    )


def _read_mock(file: Path, boundary: Path) -> list[MockTool]:
    text, body = front_matter.split(read_text(file), file)
    node, body = front_matter.strict(text, file), body.strip()
    header = node.parse(_MockHeader)
    if problem := _header_problem(header, body, for_server=file.name == _SERVER_FILE):
        raise InputError(f"{located(file)}: {problem}")
    _require_expectations(node.child("expect", header.expect or {}))
    names = header.tools or (file.stem,)
    for name in names:
        _require_name(name, file)
    files = _read_fixtures(body, file, boundary)
    return [
        MockTool(
            name=name,
            body=body,
            files=files,
            recordings=_read_recordings(name, file.parent, boundary) if header.type == "agent" else (),
            **header.model_dump(exclude={"tools"}, exclude_none=True),
        )
        for name in names
    ]


def _header_problem(header: _MockHeader, body: str, *, for_server: bool) -> str | None:
    if body.startswith("TODO: replace with"):
        return "still holds the template's TODO. Write what the tool returns."
    if for_server and (header.type != "agent" or not header.tools):
        return 'needs "type: agent" and a "tools:" list. Put a fixed answer in a file named after its tool.'
    if header.tools and not for_server:
        return f'"tools" belongs in {_SERVER_FILE}. This file answers the tool that it is named after.'
    if header.expect and len(header.tools) > 1:
        return '"expect" would apply to every tool in "tools". Move it to a file named after its tool.'
    if header.type == "fixed":
        return '"abort_when" needs "type: agent". Add that, or use "expect".' if header.abort_when else None
    if header.error:
        return '"error" is for fixed mocks. Remove it, and say in the body when the tool should fail.'
    return None if body else "has no instructions. Say in the body how the server behaves."


def _require_expectations(expect: Node) -> None:
    for path, expected in expect.value.items():
        node = expect.child(path, expected)
        literals = expected if isinstance(expected, list) else [expected]
        if not literals or any(isinstance(literal, dict | list) for literal in literals):
            raise node.error(
                'must be a type, a /regex/, a value or a list of values. Name a nested field with dots: "issue.title".'
            )
        if pattern := pattern_of(expected):
            try:
                valid_pattern(pattern)
            except ValueError as error:
                raise node.error(f"{error}.") from None


def _read_fixtures(body: str, file: Path, boundary: Path) -> dict[str, str]:
    files: dict[str, str] = {}
    for glob in file_globs(body):
        parts = [part.replace("[", "[[]") for part in glob.split("/")]
        matching = [
            found.relative
            for found in walk(file.parent, boundary, skip=lambda *_: False, depth=len(parts))
            if found.relative.count("/") == glob.count("/") and all(map(fnmatchcase, found.relative.split("/"), parts))
        ]
        if not matching:
            raise InputError(
                f"{located(file)}: no file in this folder matches {quoted(glob)}. Add it, or fix the path."
            )
        files |= {path: read_text(_inside(file.parent / path, boundary)) for path in matching}
    return files


def _read_recordings(tool: str, server: Path, boundary: Path) -> tuple[Recording, ...]:
    files = sorted((server.parent / _REPLAY_FOLDER / server.name).glob("*.json"))
    own = [_inside(file, boundary) for file in files if file.stem.rpartition("-")[0] == tool]
    return tuple(sorted((read_document(file).parse(Recording) for file in own), key=lambda one: one.recorded_at))


def _require_name(name: str, path: Path) -> None:
    if not _NAME.fullmatch(name):
        rule = 'Use only letters, digits, "-" and single "_"'
        raise InputError(f"{located(path)}: {quoted(name)} cannot be the name of an MCP server or tool. {rule}.")


def _inside(file: Path, boundary: Path) -> Path:
    if not is_within(str(real(file)), real(boundary)):
        raise InputError(f"{located(file)}: links to a file outside {located(boundary)}. Copy the file in.")
    return file
