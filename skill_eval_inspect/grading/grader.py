"""The model grader: blind to the arm, and believed only as far as its quotes are really in the run."""

import re
from collections.abc import Sequence
from importlib.resources import files
from typing import Literal, NamedTuple

from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser, Content, ContentImage, ContentText
from pydantic import BaseModel

from skill_eval_inspect.checks.kinds import matching
from skill_eval_inspect.frozen import fingerprint
from skill_eval_inspect.grading.exhibits import Exhibits, Page
from skill_eval_inspect.grading.story import Blindfold
from skill_eval_inspect.models.calls import Generate, ask_for
from skill_eval_inspect.records.snapshot import FinishedRun
from skill_eval_inspect.suite.cases import Case
from skill_eval_inspect.text.shortening import clip

PROMPT = (files(__package__) / "prompts/grader.md").read_text()
MORE_PAGES = 5
"""Further calls for one run, made only while a verdict hangs on files that the grader has not read."""

_LISTED_FILES = 300
_STORY_CHARACTERS = 80_000
_FILE_NAME = re.compile(r"(?<![\w/:.-])(?:/workspace/|\./)?((?:[\w.-]+/)*[\w-]{2,}\.[a-z]{2,5})(?![\w/(])")


class Judgement(NamedTuple):
    passed: bool | None
    evidence: str
    votes: str | None = None


class _Ruling(BaseModel):
    id: int
    reason: str
    basis: Literal["quote", "image", "absence"]
    quote: str
    files: list[str]
    passed: bool


class _Reply(BaseModel):
    verdicts: list[_Ruling]


class Grader:
    """One reading of one run."""

    def __init__(self, generate: Generate, case: Case, claims: Sequence[str], run: FinishedRun, *, files: bool) -> None:
        self._generate = generate
        self._case = case
        self._claims = dict(enumerate(claims, 1))
        self._run = run
        self._blindfold = Blindfold(run.snapshot.skills)
        self._exhibits = Exhibits(run, claims) if files else None

    @property
    def unseen(self) -> list[str]:
        unseen = self._exhibits.unseen if self._exhibits else {}
        return [f"{path} ({why})" for path, why in unseen.items() if path in self._run.changes]

    async def judge(self) -> list[Judgement]:
        rulings = await self._ask(list(self._claims), await self._exhibits.first_page() if self._exhibits else Page())
        for _ in range(MORE_PAGES):
            waiting = {number: paths for number, ruling in rulings.items() if (paths := self._hangs_on(ruling))}
            if not (waiting and self._exhibits):
                break
            page = await self._exhibits.next_page({path for paths in waiting.values() for path in paths})
            if not (page.texts or page.images):
                break
            # Finding nothing on this page leaves the verdict as it was.
            rulings |= {n: r for n, r in (await self._ask(list(waiting), page)).items() if r.basis != "absence"}
        return [self._judgement(rulings[number]) for number in self._claims]

    def _hangs_on(self, ruling: _Ruling) -> list[str]:
        """The unread files in which what the grader did not find could still be."""
        if self._exhibits is None or ruling.basis != "absence":
            return []
        if not ruling.files:
            return self._exhibits.unread_work if ruling.passed else []
        readable = [
            path
            for path, why in self._exhibits.unseen.items()
            if why not in ("binary", "link") and (ruling.passed or why != "could not be opened")
        ]
        return [path for glob in ruling.files for path in matching(glob.removeprefix("/workspace/"), readable)]

    def _judgement(self, ruling: _Ruling) -> Judgement:
        if unread := self._hangs_on(ruling):
            advice = "Name the file in the assertion, or use a deterministic check."
            return Judgement(None, f"Undecided: the grader could not read all of {', '.join(unread[:5])}. {advice}")
        return Judgement(ruling.passed, f'{ruling.reason} "{ruling.quote}"' if ruling.quote else ruling.reason)

    async def _ask(self, numbers: list[int], page: Page) -> dict[int, _Ruling]:
        blocks = self._record() | {f"file {heading}": text for heading, text in page.texts.items()}
        blocks = {heading: self._blindfold.text(text) for heading, text in blocks.items()}
        shown = _plain("\n".join(blocks.values()))

        def objection(reply: _Reply) -> str | None:
            if sorted(ruling.id for ruling in reply.verdicts) != numbers:
                return f"Give exactly one verdict for each of these ids: {numbers}."
            for ruling in reply.verdicts:
                if ruling.passed and ruling.basis == "image" and not page.images:
                    return f"Verdict {ruling.id} rests on an image, and there is none."
                if ruling.passed and (ruling.basis == "quote" or ruling.quote) and not _found(ruling.quote, shown):
                    return f"The quote for verdict {ruling.id} is not in the record. Copy it exactly, or fail it."
            return None

        reply = await ask_for(_Reply, self._generate, "grader", self._messages(numbers, blocks, page), objection)
        return {
            ruling.id: ruling if _found(ruling.quote, shown) else ruling.model_copy(update={"quote": ""})
            for ruling in reply.verdicts
        }

    def _messages(self, numbers: list[int], blocks: dict[str, str], page: Page) -> list[ChatMessage]:
        # The tag is a hash of the blocks, so no block can contain its own closing line.
        tag = f"data-{fingerprint(blocks)}"
        # Where the arms' prompts differ, both are graded against the one that does not name the skill.
        brief = [f"The agent's task:\n{self._case.baseline_prompt or self._case.prompt}"]
        if self._case.expected_output:
            brief.append(f"What a good result looks like, as context only:\n{self._case.expected_output}")
        brief.append("Assertions:\n" + "\n".join(f"{number}. {self._claims[number]}" for number in numbers))
        record = "\n\n".join(f"<{tag} {heading!r}>\n{text}\n</{tag}>" for heading, text in blocks.items())
        content: list[Content] = [ContentText(text="\n\n".join(brief)), ContentText(text=record)]
        for path, url in page.images.items():
            content += [ContentText(text=f"<{tag} image {path!r}/>"), ContentImage(image=url)]
        content.append(ContentText(text=f"The record ends here. Give your verdicts on assertions {numbers}."))
        return [ChatMessageSystem(content=PROMPT), ChatMessageUser(content=content)]

    def _record(self) -> dict[str, str]:
        run, snapshot = self._run, self._run.snapshot
        answer = self._blindfold.text(run.answer)
        blocks = {
            "conversation and tool calls": "\n\n".join(_within(snapshot.story, _STORY_CHARACTERS)) or "(none)",
            "final answer": clip(answer, 200_000) or "(none)",
        }
        if self._exhibits is None:
            return blocks
        names = {path.rpartition("/")[2] for path in [*run.paths, *run.changes]}
        absent = [name for name in dict.fromkeys(_FILE_NAME.findall(answer)) if name.split("/")[-1] not in names]
        lists = {
            "files that the agent created, changed or deleted": [f"{how}: {path}" for path, how in run.changes.items()],
            "names in the answer that are not files in the workspace": absent,
            "empty folders": list(snapshot.empty_folders),
            "dependency folders, not looked into": list(snapshot.closed),
            "files that you have not been shown in full": [f"{p} ({why})" for p, why in self._exhibits.unseen.items()],
        }
        for index, (heading, lines) in enumerate(lists.items()):
            if lines or index == 0:
                more = [f"and {len(lines) - _LISTED_FILES:,} more"] * (len(lines) > _LISTED_FILES)
                blocks[heading] = "\n".join(lines[:_LISTED_FILES] + more) or "(none)"
        for repository in snapshot.repositories:
            blocks[f"git repository at {repository.path}"] = (
                f"branch: {repository.branch}\nstatus:\n{repository.status or '(clean)'}\n"
                f"new commits:\n{repository.new_commits or '(none)'}"
            )
        return blocks


def _within(steps: Sequence[str], room: int) -> list[str]:
    """Shortens each step and drops none, so that "never ran X" is judged on every call."""
    most = room if sum(map(len, steps)) <= room else max(300, room // len(steps))
    return [
        step if len(step) <= most else f"{step[:most]}\n[{len(step) - most:,} characters left out]" for step in steps
    ]


def _plain(text: str) -> str:
    """Drops what a model changes without meaning to when it copies: spacing, case, quotes and Markdown marks."""
    return re.sub(r"\\[nt]|[\s\\\"'`*_\u2018\u2019\u201c\u201d]+", "", text).lower()


def _found(quote: str, shown: str) -> bool:
    parts = [part for part in map(_plain, re.split(r"\.\.\.|\u2026", quote)) if part]
    return bool(parts) and all(part in shown for part in parts)
