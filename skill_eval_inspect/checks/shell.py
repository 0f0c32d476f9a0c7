"""Splits a shell script into the commands in it, with tree-sitter's Bash grammar."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_COMMANDS = ("command", "declaration_command", "unset_command", "test_command")
_SHELLS = ("sh", "bash", "zsh", "dash")
_RUNNERS = (*_SHELLS, "python", "node", "ruby", "perl", "make", "npm", "npx", "uv", "source")
_WRAPPERS = ("time", "timeout", "sudo", "env", "nice", "nohup", "exec", "xargs")
_WRAPPER_OPTION = re.compile(r"-|\d|\w+=")
_OPTIONS_WITH_A_VALUE = {
    "sudo": ("-u", "-g"),
    "timeout": ("-s", "-k", "--signal"),
    "env": ("-u", "-C"),
    "xargs": ("-I", "-d", "-a", "-E"),
}
_LOOPS = ("for_statement", "c_style_for_statement", "while_statement", "function_definition")
_AFTER_HERE_DOCUMENT = re.compile(rb"""(<<-?[ \t]*['"]?\w+['"]?[^;\n]*);(?=[ \t]*\S)""")
_NESTED_SHELLS = 4
_REPAIRS = 50


@dataclass(frozen=True)
class ShellCommand:
    text: str
    """As written, with its variables, arguments, redirections and here-document."""
    bare: str
    """The same from the program's name on, without variables, a wrapper such as `sudo`, or the program's folder."""
    runs_script: bool
    """Whether it starts an interpreter, a build tool or a program given by its path, which may run others."""
    program: str
    """The name of the program, without its folder."""
    arguments: str
    """A glob for its arguments as the program gets them, with `*` for what the shell works out."""
    printed: tuple[str, ...]
    """The quoted texts and here-documents that it only prints or writes to a file."""
    repeats: bool
    """Whether it can run more than once, as in a loop."""
    inner: int
    """How many of the commands just before this one are written inside it, as in `$(...)` or `sh -c '...'`."""


@dataclass(frozen=True)
class ShellScript:
    commands: tuple[ShellCommand, ...]
    """In the order written, except that a command comes after those inside it. A loop's body is listed once."""
    text: str
    """The script without its comments."""


@lru_cache(maxsize=1024)
def parse_script(script: str, depth: int = 0) -> ShellScript:
    root, source = _parsed(script.encode(errors="replace"))
    commands: list[ShellCommand] = []
    kept, position = [], 0
    # Each command is visited again once its children are done, with the number of commands found before it.
    pending: list[tuple[Node, int | None]] = [(root, None)]
    while pending:
        node, found_before = pending.pop()
        if found_before is not None:
            if depth < _NESTED_SHELLS and (nested := _nested_script(node)):
                commands += parse_script(nested, depth + 1).commands
            commands.append(_command(node, source, len(commands) - found_before))
        elif node.type == "comment":
            kept.append(source[position : node.start_byte])
            position = node.end_byte
        else:
            if node.type in _COMMANDS:
                pending.append((node, len(commands)))
            pending += [(child, None) for child in reversed(node.named_children)]
    return ShellScript(tuple(commands), b"".join([*kept, source[position:]]).decode(errors="replace"))


def commands_that_ran(calls: Sequence[tuple[str, str]], commands: Sequence[ShellCommand]) -> list[int]:
    """For programs that ran in this order with these arguments, the index of the command behind each.

    It is the next command that could have given the program those arguments; else one that names it or runs a script.
    """
    places: list[int] = []
    for program, arguments in calls:
        last = places[-1] if places else -1
        ahead = [(i, c) for i, c in enumerate(commands) if i > last or (i == last and (c.repeats or c.runs_script))]
        naming = [(index, command) for index, command in ahead if command.program == program]
        fitting = [index for index, command in naming if fnmatchcase(arguments, command.arguments)]
        others = [index for index, command in ahead if command.runs_script or command.program == program]
        places.append(next(iter(fitting or others), max(last, 0)))
    return places


def _parsed(source: bytes) -> tuple["Node", bytes]:
    """The syntax tree, and the source that it is of. Two forms that the grammar misreads are first respelled."""
    from tree_sitter import Parser

    root = Parser(_bash()).parse(source).root_node
    if root.has_error and (respelled := _AFTER_HERE_DOCUMENT.sub(rb"\1 &&", source)) != source:
        root, source = Parser(_bash()).parse(respelled).root_node, respelled
    for _ in range(_REPAIRS):
        if not (ends := sorted(_missed_line_ends(root, source))):
            break
        source = b";".join(source[start:end] for start, end in pairwise([0, *ends, len(source)]))
        root = Parser(_bash()).parse(source).root_node
    return root, source


def _missed_line_ends(root: "Node", source: bytes) -> Iterator[int]:
    """After a pipeline of three commands, the grammar can take the following lines for arguments of the third."""
    pending = [root]
    while pending:
        node = pending.pop()
        pending += node.named_children
        words = [child for child in node.children if child.type != "comment"] if node.type == "command" else []
        for word, following in pairwise(words):
            if b"\n" in source[word.end_byte : following.start_byte].replace(b"\\\n", b""):
                yield word.end_byte


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _command(node: "Node", source: bytes, inner: int) -> ShellCommand:
    def written(start: int, end: int) -> str:
        return _joined(source[start:end].decode(errors="replace"))

    redirects, (name, *arguments) = _redirects(node), _words(node) or [node]
    # The grammar leaves out the lone dash of `python - <<EOF`.
    gap = written(node.end_byte, redirects[0].start_byte).rstrip() if redirects else ""
    redirections = gap + "".join(map(_redirection, redirects))
    program = _program(name)
    return ShellCommand(
        text=written(node.start_byte, node.end_byte) + redirections,
        bare=program + written(name.end_byte, node.end_byte) + redirections,
        runs_script=(program.rstrip("0123456789.") in _RUNNERS or "/" in _text(name)) and not _nested_script(node),
        arguments=" ".join("*" if re.search(r"[$`*?\[{~]", _text(word)) else _unquoted(word) for word in arguments),
        printed=tuple(_printed(program, arguments, redirects)),
        repeats=_text(node).startswith("xargs") or _is_in_a_loop(node),
        program=program,
        inner=inner,
    )


def _words(node: "Node") -> list["Node"]:
    """The program and its arguments, without any wrapper such as `timeout 60` in front."""
    words = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
    while words and (wrapper := _program(words[0])) in _WRAPPERS:
        start = 1
        while start < len(words) and _WRAPPER_OPTION.match(option := _text(words[start])):
            start += 2 if option in _OPTIONS_WITH_A_VALUE.get(wrapper, ()) else 1
        if start >= len(words):
            break
        words = words[start:]
    return words


def _joined(text: str) -> str:
    """Puts a command that is continued with backslashes on one line."""
    return re.sub(r"[ \t]+\\\n[ \t]*", " ", text).replace("\\\n", "")


def _printed(program: str, arguments: list["Node"], redirects: list["Node"]) -> Iterator[str]:
    if program in ("echo", "printf"):
        yield from (
            _joined(_text(word)) for word in arguments if _text(word)[:1] in "'\"" or word.type == "ansi_c_string"
        )
    if program in ("cat", "tee"):
        yield from _here_documents(redirects)


def _here_documents(redirects: list["Node"]) -> list[str]:
    return [_text(part) for redirect in redirects for part in redirect.children if part.type == "heredoc_body"]


def _is_in_a_loop(node: "Node") -> bool:
    while node.parent and node.type not in _LOOPS:
        node = node.parent
    return node.type in _LOOPS


def _redirects(node: "Node") -> list["Node"]:
    """The grammar hangs the redirections of `a && b > file` on the whole list, though they are b's."""
    while (parent := node.parent) and parent.type in ("list", "pipeline", "negated_command"):
        if parent.end_byte != node.end_byte:
            return []
        node = parent
    return parent.children_by_field_name("redirect") if parent and parent.type == "redirected_statement" else []


def _redirection(node: "Node") -> str:
    """The grammar also puts the rest of a here-document's first line, such as `&& make`, inside the redirection."""
    if node.type != "heredoc_redirect":
        return f" {_text(node)}"
    marks = {"<<": " ", "<<-": " ", "heredoc_start": "", "file_redirect": " ", "heredoc_body": "\n", "heredoc_end": ""}
    return "".join(marks[child.type] + _text(child) for child in node.children if child.type in marks)


def _nested_script(node: "Node") -> str | None:
    """The script that the command hands to another shell."""
    name, *arguments = _words(node) or [node]
    if (program := _program(name)) != "eval" and program not in _SHELLS:
        return None
    words = [_unquoted(argument) for argument in arguments]
    if program == "eval":
        return " ".join(words)
    for option, script in pairwise(words):
        if option.startswith("-") and not option.startswith("--") and "c" in option:
            return script
    # The word after -o, or after a group such as -euo, names a setting and not a script.
    if all(word.startswith("-") or re.fullmatch(r"[-+]\w*o", before) for before, word in pairwise(["", *words])):
        return next(iter(_here_documents(_redirects(node))), None)
    return None


def _program(name: "Node") -> str:
    return _unquoted(name).rpartition("/")[2] if name.type not in _COMMANDS else _text(name)


def _unquoted(node: "Node") -> str:
    try:
        return " ".join(shlex.split(_text(node)))
    except ValueError:
        return _text(node)


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")
