"""Splits a shell script into the commands in it, with tree-sitter's Bash grammar."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import dropwhile, pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_COMMANDS = ("command", "declaration_command", "unset_command", "test_command")
_SHELLS = ("sh", "bash", "zsh", "dash")
_RUNNERS = (*_SHELLS, "python", "node", "ruby", "perl", "make", "npm", "npx", "uv", "source")
_WRAPPERS = ("time", "timeout", "sudo", "env", "nice", "nohup", "exec", "xargs")
_WRAPPER_OPTION = re.compile(r"-|\d|\w+=")
_NESTED_SHELLS = 4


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
    from tree_sitter import Parser

    source = script.encode(errors="replace")
    commands: list[ShellCommand] = []
    kept, position = [], 0
    # Each command is visited again once its children are done, with the number of commands found before it.
    pending: list[tuple[Node, int | None]] = [(Parser(_bash()).parse(source).root_node, None)]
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


def commands_that_ran(programs: Sequence[str], commands: Sequence[ShellCommand]) -> list[int]:
    """For programs that are known to have run in this order, the index of the command that ran each.

    It is the next command that names the program; else one that names it in a loop, or runs a script.
    """
    scripts = [index for index, command in enumerate(commands) if command.runs_script]
    places: list[int] = []
    for program in programs:
        last = places[-1] if places else -1
        naming = [index for index, command in enumerate(commands) if command.program == program]
        candidates = [i for i in naming if i > last] or [i for i in (*naming, *scripts) if i >= last]
        places.append(candidates[0] if candidates else max(last, 0))
    return places


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _command(node: "Node", source: bytes, inner: int) -> ShellCommand:
    def written(start: int, end: int) -> str:
        return source[start:end].decode(errors="replace").replace("\\\n", "")

    redirects, name = _redirects(node), (_words(node) or [node])[0]
    # The grammar leaves out the lone dash of `python - <<EOF`.
    gap = written(node.end_byte, redirects[0].start_byte).rstrip() if redirects else ""
    redirections = gap + "".join(map(_redirection, redirects))
    program = _program(name)
    return ShellCommand(
        text=written(node.start_byte, node.end_byte) + redirections,
        bare=program + written(name.end_byte, node.end_byte) + redirections,
        runs_script=program.rstrip("0123456789.") in _RUNNERS or "/" in _text(name),
        program=program,
        inner=inner,
    )


def _words(node: "Node") -> list["Node"]:
    """The program and its arguments, without any wrapper such as `timeout 60` in front."""
    words = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
    while words and _program(words[0]) in _WRAPPERS:
        if not (wrapped := list(dropwhile(lambda word: _WRAPPER_OPTION.match(_text(word)), words[1:]))):
            break
        words = wrapped
    return words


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
    if all(word.startswith("-") for word in words):
        parts = (child for redirect in _redirects(node) for child in redirect.children)
        return next((_text(part) for part in parts if part.type == "heredoc_body"), None)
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
