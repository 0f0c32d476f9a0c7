"""What the agent said and did, told so that the grader cannot see the skill's text, paths or loading."""

import re
from collections.abc import Iterable, Sequence

from skill_eval_inspect.clipping import clip
from skill_eval_inspect.suite.config import Artifact
from skill_eval_inspect.suite.finished import ToolCall

Step = ToolCall | tuple[str, str]
"""A tool call, or who spoke and what they said."""

_LOOKS = r"(cat|ls|head|tail|less|sed|grep|rg|find|tree|wc)\b"
_ONLY_LOOKS = re.compile(rf'SKILL\.md|"(cd [^&;]*[&;]+ *)?{_LOOKS}')
_ALSO_LOOKS = re.compile(rf"([;&(]|\\n) *{_LOOKS}")


class Blindfold:
    def __init__(self, skill_texts: Iterable[str], skill_names: Sequence[str]) -> None:
        self._lines = {line.strip() for text in skill_texts for line in text.splitlines() if len(line.strip()) > 11}
        names = "|".join(map(re.escape, skill_names)) or "(?!)"
        self._path = re.compile(rf"(?:[\w.~/-]*/)?skills/(?:{names})(?![\w-])/?|(?<![\w./-])/skills(?![\w/-])")

    def story(self, told: Sequence[Step], artifact: Artifact) -> tuple[str, ...]:
        """Of the agent's words, only those said to the user: the rest is its commentary on loading and working."""
        lines = []
        for step, following in zip(told, [*told[1:], None], strict=False):
            if isinstance(step, ToolCall):
                lines.append(None if step.tool == artifact.tool_name else self._call(step))
            elif step[0] == "user" or isinstance(following, tuple):
                lines.append(f"{step[0]} said: {clip(self._text(step[1]), 6000)}")
        return tuple(filter(None, lines))

    def answer(self, text: str) -> str | None:
        """None where there is nothing to hide."""
        return None if (blind := self._text(text)) == text else blind

    def _text(self, text: str) -> str:
        return self._path.sub("", text)

    def _call(self, call: ToolCall) -> str | None:
        """None for a call that only loads or reads the skill."""
        touches = self._path.search(call.input)
        if call.tool == "skill" or (touches and (call.tool != "bash" or _ONLY_LOOKS.search(call.input))):
            return None
        output = "(not shown)" if touches and _ALSO_LOOKS.search(call.input) else call.output
        lines = (line for line in self._text(output).splitlines() if not self._is_the_skills(line))
        outcome = "failed" if call.failed else "returned"
        return f"{call.tool} {clip(self._text(call.input), 1500)}\n{outcome}: {clip(chr(10).join(lines), 1000)}"

    def _is_the_skills(self, line: str) -> bool:
        # grep and numbered listings put a prefix before the line.
        return "SKILL.md" in line or any(
            part.strip() in self._lines for part in (line, *line.split(":", 2)[1:], *line.split("\t", 1)[1:])
        )
