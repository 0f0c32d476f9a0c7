"""Splits a shell script into the commands in it, with tree-sitter's Bash grammar."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_COMMANDS = ("command", "declaration_command", "unset_command", "test_command")
_SHELLS = ("sh", "bash", "zsh", "dash")
_RUNNERS = (*_SHELLS, "python", "node", "ruby", "perl", "make", "npm", "npx", "uv", "xargs", "source")
_NESTED_SHELLS = 4


@dataclass(frozen=True)
class ShellCommand:
    text: str
    """From the program's name on, with its arguments, redirections and here-document."""
    whole: str
    """The same with the variables that are set in front of it."""
    program: str
    """The name of the program, without its folder."""
    inner: int
    """How many of the commands just before this one are written inside it, as in `$(...)` or `sh -c '...'`."""

    @property
    def runs_script(self) -> bool:
        """Whether it starts an interpreter, a build tool or a program given by its path, which may run others."""
        return self.program.rstrip("0123456789.") in _RUNNERS or "/" in self.text.partition(" ")[0]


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
    name = node.child_by_field_name("name") or node
    redirects = _redirects(node)
    # The grammar leaves out the lone dash of `python - <<EOF`.
    gap = source[node.end_byte : redirects[0].start_byte].decode(errors="replace").rstrip() if redirects else ""
    redirections = gap + "".join(map(_redirection, redirects))
    text, whole = (
        source[start : node.end_byte].decode(errors="replace").replace("\\\n", "") + redirections
        for start in (name.start_byte, node.start_byte)
    )
    return ShellCommand(text, whole, _program(node), inner)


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
    program = _program(node)
    if program != "eval" and program not in _SHELLS:
        return None
    words = [_unquoted(argument) for argument in node.children_by_field_name("argument")]
    if program == "eval":
        return " ".join(words)
    for option, script in pairwise(words):
        if option.startswith("-") and not option.startswith("--") and "c" in option:
            return script
    if all(word.startswith("-") for word in words):
        parts = (child for redirect in _redirects(node) for child in redirect.children)
        return next((_text(part) for part in parts if part.type == "heredoc_body"), None)
    return None


def _program(node: "Node") -> str:
    name = node.child_by_field_name("name")
    return _unquoted(name).rpartition("/")[2] if name else ""


def _unquoted(node: "Node") -> str:
    try:
        return " ".join(shlex.split(_text(node)))
    except ValueError:
        return _text(node)


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")
