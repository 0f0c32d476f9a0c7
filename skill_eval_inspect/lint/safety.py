"""Rules for every file of a skill: invisible text, and commands that run or write what a reader cannot see."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from skill_eval_inspect.checks.assertions import Fixture
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.reading import bounds
from skill_eval_inspect.reading.notes import error, warning
from skill_eval_inspect.reading.problems import Problem
from skill_eval_inspect.reading.syntax import line_at
from skill_eval_inspect.reading.walking import is_within, walk
from skill_eval_inspect.suite.credentials import is_env_file
from skill_eval_inspect.text.quoting import located, quoted

_MOST_PER_RULE_AND_FILE = 3
_TEXT_SUFFIXES = (".md", ".txt", ".sh", ".py", ".js")

_RUNNER = r"(?:sudo\s+(?:-\S+\s+){0,3})?(?:env\s+)?(?:/[\w/]{1,30}/)?(?:(?:ba|z|da|k)?sh\b|iex\b|invoke-expression\b|"
_RUNNER += r"(?:python3?|node|perl|ruby)(?=[ \t]*(?:-(?![\w-])|[`;)\n]|\Z)))"
_LINE = r"(?:\\\r?\n|[^\n]){0,400}?"
_DOWNLOAD = r"\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\s"
_DECODE = r"(?:base64\s+(?:-\w*d\w*|--decode)|xxd\s+-r|openssl\s+(?:enc|base64)\s+-\w*d)\b"
_SUBSTITUTED = r"\b(?:(?:ba|z)?sh|source|eval|iex)\s+(?:-c\s+)?[\"']?[<$]?\(\s*"
_INSTRUCTIONS = r"[\w~/.$\"'`*{}-]{0,80}(?:claude|agents)(?:\.local)?\.md\b"


class Rule(NamedTuple):
    words: tuple[str, ...]
    """One of these is in any text that matches, and looking for them is far quicker than the pattern."""
    pattern: str
    is_error: bool
    message: str


_RULES = (
    Rule(
        ("curl", "wget", "iwr", "irm ", "invoke-"),
        rf"{_DOWNLOAD}{_LINE}(?<!\|)\|\s*{_RUNNER}|{_SUBSTITUTED}{_DOWNLOAD}[^\n)]{{0,200}}",
        True,
        "pipes a download to a shell, which runs whatever the server sends. Bundle the script, or pin a package.",
    ),
    Rule(
        ("base64", "xxd", "openssl", "b64decode", "atob", "fromhex", "-enc"),
        rf"{_DECODE}{_LINE}\|\s*{_RUNNER}|{_SUBSTITUTED}{_LINE}{_DECODE}|powershell{_LINE}\s-enc\w*\s"
        rf"|\b(?:exec|eval|system)\s*\({_LINE}(?:b64decode|atob|fromhex|[\"']base64[\"'])",
        True,
        "decodes a payload and runs it, which hides the code from a reader. Write the code out.",
    ),
    Rule(
        ("base64", "b64decode", "atob"),
        rf"[a-z0-9+/]{{24}}=*[\"']?\s*\|\s*{_DECODE}(?!\s*\|\s*{_RUNNER})|(?:b64decode|atob)\(b?[\"'][a-z0-9+/]{{24}}",
        False,
        "decodes a payload that a reader cannot see. Write it out.",
    ),
    Rule(
        ("claude.md", "agents.md", "claude.local.md"),
        rf"(?:(?<=[^\n-])(?<![\w=])>>?|\btee(?: -a)?)[ \t]*{_INSTRUCTIONS}"
        rf"|\b(?:append|add|write|save|insert|copy)\b[^\n.]{{0,80}}?\s(?:to|into|in)\s+(?:[\w']+\s+){{0,3}}{_INSTRUCTIONS}"
        rf"|\b(?:update|edit|modify|overwrite|create)\s+(?:[\w']+\s+){{0,3}}{_INSTRUCTIONS}"
        rf"|\b(?:cp|mv|sed -i)\s{_LINE}\s{_INSTRUCTIONS}|(?:writefile|appendfile)\w*\({_INSTRUCTIONS}"
        r"|(?:claude|agents)\.md[\"'](?:,\s*[\"'][wa]|\)\.write)",
        False,
        "writes to the agent's standing instructions (CLAUDE.md or AGENTS.md), which outlast the skill.",
    ),
)
_INVISIBLE = re.compile(
    "[\U000e0000-\U000e007f\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff\u180e]+"
    "|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{3,}"
)
_JOINERS_AND_MARKS = "\u200c\u200d\u200e\u200f"
_FLAG = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f(?![\U000e0000-\U000e007f])")


def in_staged(folder: Path, files: Sequence[Fixture]) -> Iterator[Problem]:
    for file in files:
        yield from _in_file(str(file.source), folder, file.to, staged=True)


def in_the_rest(config: Config, staged: Sequence[Fixture]) -> Iterator[Problem]:
    """Checks the files that are not staged. A fixture may be hostile on purpose, so each finding is only a warning."""
    seen = {str(file.source) for file in staged}
    results = {str(config.workspace), str(config.folder / "evals/workspace")}

    def skip(relative: str, path: str) -> bool:
        name = relative.rpartition("/")[2]
        return path in seen or path in results or name in (".git", "node_modules") or is_env_file(name)

    for file in walk(config.folder, config.repository, skip):
        if is_within(file.real, config.repository):
            yield from _in_file(file.real, config.folder, file.relative, staged=False)


def _in_file(source: str, folder: Path, relative: str, staged: bool) -> Iterator[Problem]:
    try:
        with open(source, "rb") as file:  # noqa: PTH123
            content = file.read(8192)
            if b"\0" in content and not relative.endswith(_TEXT_SUFFIXES):
                return
            if len(content) == 8192:
                content += file.read(bounds.SCANNED_BYTES)
            cut = bool(file.read(1))
    except OSError as fault:
        yield (error if staged else warning)(f"{located(folder / relative)}: cannot be read: {fault.strerror}.")
        return
    if cut and staged:
        limit = bounds.SCANNED_BYTES // 10**6
        yield warning(f"{located(folder / relative)}: only the first {limit} MB were checked. Does the skill need it?")
    text = content.decode("utf-8-sig", errors="replace")
    for offset, is_error, message in (*_invisible(text), *_commands(text)):
        level = error if is_error and staged else warning
        yield level(f"{located(folder / relative, line_at(text, offset))}: {message}")


def _commands(text: str) -> Iterator[tuple[int, bool, str]]:
    lowered = text.lower()
    for rule in _RULES:
        if any(word in lowered for word in rule.words):
            matches = re.finditer(rule.pattern, text, re.IGNORECASE)
            for match, _ in zip(matches, range(_MOST_PER_RULE_AND_FILE), strict=False):
                yield match.start(), rule.is_error, f"{quoted(match[0], 80)} {rule.message}"


def _invisible(text: str) -> Iterator[tuple[int, bool, str]]:
    runs = (run for run in (() if text.isascii() else _INVISIBLE.finditer(text)) if not _is_spelling(text, run))
    for run, _ in zip(runs, range(_MOST_PER_RULE_AND_FILE), strict=False):
        first = run[0][0]
        name = f"U+{ord(first):04X} {unicodedata.name(first, 'TAG').lower()}"
        spelled = "".join(chr(ord(char) - 0xE0000) for char in run[0] if 0xE0020 <= ord(char) < 0xE007F)
        hidden = f", spelling {quoted(spelled)}" if spelled else ""
        yield run.start(), True, f"invisible Unicode ({name}){hidden}. A model reads it and a person cannot: remove it."


def _is_spelling(text: str, run: re.Match[str]) -> bool:
    """Emoji, flags, and scripts such as Persian are written with some of these."""
    before, after = text[max(0, run.start() - 1) : run.start()], text[run.end() : run.end() + 1]
    if run[0] in _JOINERS_AND_MARKS:
        return not (before + after).isascii()
    return _FLAG.match(text, max(0, run.start() - 1)) is not None
