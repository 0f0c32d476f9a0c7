"""What the agent said and did, told so that the grader cannot see the skill's text, paths or loading."""

import re
from collections.abc import Iterable, Sequence

from skill_eval_inspect.suite.finished import ToolCall

_LOOKS_ONLY = re.compile(r'SKILL\.md|"(cd [^&;]*[&;]+ *)?(cat|ls|head|tail|less|sed|grep|rg|find|tree|wc)\b')


class Blindfold:
    def __init__(self, skill_texts: Iterable[str], skill_names: Sequence[str]) -> None:
        self._lines = {line.strip() for text in skill_texts for line in text.splitlines() if len(line.strip()) > 11}
        names = "|".join(map(re.escape, skill_names)) or "(?!)"
        self._path = re.compile(rf"(?:[\w.~/-]*/)?skills/(?:{names})(?![\w-])/?|(?<![\w./-])/skills(?![\w/-])")

    def text(self, text: str) -> str:
        return self._path.sub("", text)

    def call(self, call: ToolCall) -> str | None:
        """None for a call that only loads or reads the skill."""
        touches = self._path.search(call.input)
        if call.tool == "skill" or (touches and (call.tool != "bash" or _LOOKS_ONLY.search(call.input))):
            return None
        lines = (line for line in self.text(call.output).splitlines() if not self._is_the_skills(line))
        outcome = "failed" if call.failed else "returned"
        return f"{call.tool} {clip(self.text(call.input), 1500)}\n{outcome}: {clip(chr(10).join(lines), 1000)}"

    def _is_the_skills(self, line: str) -> bool:
        # grep and numbered listings put a prefix before the line.
        return "SKILL.md" in line or any(
            part.strip() in self._lines for part in (line, *line.split(":", 2)[1:], *line.split("\t", 1)[1:])
        )


def clip(text: str, size: int) -> str:
    if len(text) <= size:
        return text
    return f"{text[: size // 2]}\n[{len(text) - size:,} characters left out]\n{text[-size // 2 :]}"
