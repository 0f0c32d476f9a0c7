"""What the agent said and did, told so that the grader cannot see the skill's text, paths or loading."""

import re
from collections.abc import Iterable, Sequence

from skill_eval_inspect.config.settings import Artifact
from skill_eval_inspect.records.steps import ToolCall
from skill_eval_inspect.text.shortening import clip

Step = ToolCall | tuple[str, str]
"""A tool call, or who spoke and what they said."""

_LOOKS = re.compile(r"\s*(cat|ls|head|tail|less|sed|grep|rg|find|tree|wc)\b")
_NEXT_COMMAND = re.compile(r"(&&|\|\||;|\n)")


class Blindfold:
    def __init__(self, skill_names: Sequence[str], skill_texts: Iterable[str] = ()) -> None:
        self._lines = {line.strip() for text in skill_texts for line in text.splitlines() if len(line.strip()) > 11}
        names = "|".join(map(re.escape, skill_names)) or "(?!)"
        self._path = re.compile(rf"(?<![\w.~/-])(?:(?:[\w.~/-]*/)?skills/(?:{names})(?![\w-])/?|/skills/?(?![\w/-]))")

    def text(self, text: str) -> str:
        return self._path.sub("", text) if "skills" in text else text

    def story(self, told: Sequence[Step], artifact: Artifact) -> tuple[str, ...]:
        """Of the agent's words, only those said to the user: the rest is its commentary on loading and working."""
        lines = []
        for step, following in zip(told, [*told[1:], None], strict=False):
            if isinstance(step, ToolCall):
                lines.append(None if step.tool == artifact.tool_name else self._call(step))
            elif step[0] == "user" or isinstance(following, tuple):
                lines.append(f"{step[0]} said: {clip(step[1], 6000)}")
        return tuple(self.text(line) for line in lines if line)

    def _call(self, call: ToolCall) -> str | None:
        """None for a call that does nothing but load or read the skill."""
        if call.tool == "skill" or self._path.search(call.path):
            return None
        given, output = call.command or call.input, call.output
        if self._path.search(call.command):
            given = self._less_its_looks(call.command)
            if not given:
                return None
            output = output if given == call.command else "(not shown)"
        shown = "\n".join(line for line in output.splitlines() if not self._is_the_skills(line))
        return f"{call.tool} {clip(given, 1500)}\n{'failed' if call.failed else 'returned'}: {clip(shown, 1000)}"

    def _less_its_looks(self, command: str) -> str:
        """A shell command without the parts that only look at the skill's files."""
        parts, kept, inside = _NEXT_COMMAND.split(command), [], False
        for part, joint in zip(parts[::2], [*parts[1::2], ""], strict=True):
            if part.split()[:1] == ["cd"]:
                inside = bool(self._path.search(part))
            looks = all(map(_LOOKS.match, part.split("|"))) and not re.search(r"(?<!2)>|<<", part)
            if not (looks and (inside or self._path.search(part))):
                kept.append((part, joint))
        works = any(part.split()[:1] not in ([], ["cd"], ["echo"]) or ">" in part for part, _ in kept)
        return "".join(part + joint for part, joint in kept) if works else ""

    def _is_the_skills(self, line: str) -> bool:
        # grep and numbered listings put a prefix before the line.
        parts = (line, *line.split(":", 2)[1:], *line.split("\t", 1)[1:])
        return bool(self._lines) and ("SKILL.md" in line or any(part.strip() in self._lines for part in parts))
