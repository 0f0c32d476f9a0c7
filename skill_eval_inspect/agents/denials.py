"""A case's `disallowed_tools`, read as Claude Code reads its deny rules."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from skill_eval_inspect.checks.shell import parse_script
from skill_eval_inspect.checks.tools import canonical_tool
from skill_eval_inspect.reading.globs import matching
from skill_eval_inspect.sandboxes.layout import WORKSPACE


@dataclass(frozen=True)
class Denials:
    rules: Sequence[str]
    """Each is a tool, a whole MCP server (`mcp__tracker`), or some of a tool's calls (`Bash(git push:*)`)."""

    def hides(self, tool: str) -> bool:
        """Whether the tool is not offered at all."""
        names = (canonical_tool(rule) if not rule.startswith("mcp__") else rule for rule in self.rules)
        return any(fnmatchcase(tool, name) or tool.startswith(f"{name}__") for name in names)

    def rule_against(self, tool: str, arguments: Mapping[str, Any]) -> str | None:
        """The first rule that forbids this call of one of the built-in agent's tools."""
        for rule in self.rules:
            name, _, pattern = rule.removesuffix(")").partition("(")
            # A rule about editing a path also covers writing it.
            covered = (canonical_tool(name), "write_file") if name == "Edit" else (canonical_tool(name),)
            if pattern and tool in covered and _matches(pattern, tool, arguments):
                return rule
        return None


def _matches(pattern: str, tool: str, arguments: Mapping[str, Any]) -> bool:
    if tool == "bash":
        return any(_starts(command.text, pattern) for command in parse_script(arguments["command"]).commands)
    if tool == "skill":
        return _starts(arguments["name"], pattern)
    # In a rule, `//` starts an absolute path and `/` starts at the project's root.
    glob = posixpath.normpath(pattern[1:] if pattern.startswith("//") else f"{WORKSPACE}/{pattern}")
    path = posixpath.normpath(posixpath.join(WORKSPACE, arguments.get("path", ".")))
    return bool(matching(glob.lstrip("/"), [path.lstrip("/")]))


def _starts(text: str, pattern: str) -> bool:
    """`git push:*` and `git push *` both match `git push` with or without more words."""
    if pattern.endswith((":*", " *")):
        return fnmatchcase(text, pattern[:-2]) or fnmatchcase(text, f"{pattern[:-2]} *")
    return fnmatchcase(text, pattern)
