"""Rules for a skill's body: the files that it refers to, and the tools that it needs."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from skill_eval_inspect.checks.assertions import Fixture
from skill_eval_inspect.checks.tools import canonical_tool, tool_names
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.documents import read_text
from skill_eval_inspect.reading.notes import error, warning
from skill_eval_inspect.reading.problems import Problem
from skill_eval_inspect.reading.syntax import line_at
from skill_eval_inspect.reading.walking import real
from skill_eval_inspect.skill.skill import Skill
from skill_eval_inspect.skill.skill_file import skill_file_in
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.quoting import located, quoted
from skill_eval_inspect.text.suggestions import did_you_mean

_MOST_REFERENCES_REPORTED = 20

_FENCED = re.compile(r"^[ \t]*(```+|~~~+).*?(?:^[ \t]*\1|\Z)", re.MULTILINE | re.DOTALL)
_LINK = re.compile(r"\]\((?:<([^>\n]{1,300})>|([^()\s]{1,300}))(?:\s+\"[^\"\n]{0,200}\")?\)")
_BUNDLED = re.compile(
    r"(?:\$\{CLAUDE_SKILL_DIR\}/|(?<![\w/.-])(?:\./)?(?=(?:scripts|references|assets)/))([\w./-]{1,200}\.[A-Za-z]\w*)"
)
_OTHER_TOOLS = re.compile(r"\b(?:WebFetch|WebSearch|AskUserQuestion|mcp__[\w-]+)\b")
_SHELL = re.compile(r"(?<!\S)!`[^`\n]+`|\bscripts/[\w./-]{1,200}\.(?:py|sh|js|mjs|ts)\b")


def broken_references(skill: Skill, files: Sequence[Fixture], in_sandbox: Collection[Path]) -> Iterator[Problem]:
    """`files` are the skill's own. `in_sandbox` also has those of the skills and the plugin staged beside it."""
    staged = {file.to for file in files}
    reported = 0
    for file in files:
        is_entry = file.to == skill.file.name
        if not is_entry and not (file.to.startswith("references/") and file.to.endswith(".md")):
            continue
        try:
            text = read_text(file.source)
        except InputError:
            continue
        for target, offset, linked in _references(text, is_entry):
            options = [posixpath.normpath(posixpath.join(home, target)) for home in (posixpath.dirname(file.to), "")]
            if staged.intersection(options) or any(os.path.isdir(skill.folder / option) for option in options):  # noqa: PTH112
                continue
            where = f"{located(skill.folder / file.to, line_at(text, offset))}: {quoted(target)}"
            existing = [real(skill.folder / option) for option in options if os.path.lexists(skill.folder / option)]
            if not existing:
                level = error if linked and is_entry and not target.startswith("../") else warning
                yield level(f"{where} does not exist.{did_you_mean(target, list(staged)[:1000], 0.8)}")
            elif not any(path in in_sandbox for path in existing):
                yield warning(f"{where} {_why_absent(existing[0], skill)}")
            if (reported := reported + 1) == _MOST_REFERENCES_REPORTED:
                return


def missing_tools(skill: Skill, config: Config, mocked: Collection[str]) -> Iterator[Problem]:
    """What the built-in agent cannot do. `mocked` names the MCP tools that the suite gives it."""
    text, has = read_text(skill.file), (*config.agent.tools, "skill", *mocked)
    allowed = skill.front_matter.get("allowed-tools") or ""
    declared = tool_names(",".join(map(str, allowed)) if isinstance(allowed, list) else str(allowed))
    names = dict.fromkeys([*(name.partition("(")[0] for name in declared), *_OTHER_TOOLS.findall(skill.body)])
    if lacking := [name for name in names if canonical_tool(name) not in has]:
        where = located(skill.file, line_at(text, max(0, text.find(lacking[0]))))
        yield warning(f"{where}: the skill uses {listing(map(quoted, lacking))}, which the built-in agent lacks.")
    if "bash" not in has and (found := _SHELL.search(text)):
        where = located(skill.file, line_at(text, found.start()))
        yield warning(f'{where}: {quoted(found[0])} needs a shell. Add "bash" to the tools under [skill_eval.agent].')


def _references(text: str, is_entry: bool) -> Iterator[tuple[str, int, bool]]:
    """Each relative path, its offset, and whether it is a link. Links in code are examples, and are passed over."""

    def blanked(match: re.Match[str]) -> str:
        return " " * len(match[0])

    seen = set()
    for link in _LINK.finditer(re.sub(r"`[^`\n]+`", blanked, _FENCED.sub(blanked, text))):
        target = unquote(re.split(r"[#?]", link[1] or link[2])[0]).removeprefix("${CLAUDE_SKILL_DIR}/")
        if re.search(r"[./]", target.strip(".")) and not re.search(r"^[/~]|[:${}<>*\0]", target):
            seen.add(posixpath.normpath(target))
            yield target, link.start(), True
    for mention in _BUNDLED.finditer(text) if is_entry else ():
        if mention[1] not in seen:
            seen.add(mention[1])
            yield mention[1], mention.start(), False


def _why_absent(path: Path, skill: Skill) -> str:
    sibling = next((folder for folder in path.parents if folder.parent == real(skill.folder).parent), None)
    if sibling and sibling != real(skill.folder) and skill_file_in(sibling):
        return (
            f"belongs to another skill. To stage that one too, set companions = [{quoted(sibling.name)}] in the config."
        )
    return "is not staged with the skill, so the agent will not find it."
