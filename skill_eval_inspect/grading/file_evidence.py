"""Chooses which of a run's files and pictures the grader is shown, and keeps track of what it has not seen."""

import difflib
import re
from collections.abc import Collection, Sequence
from itertools import zip_longest

from skill_eval_inspect.documents.reading import is_document
from skill_eval_inspect.grading.file_contents import FileContent, content_of, start_of
from skill_eval_inspect.grading.images import image_url
from skill_eval_inspect.grading.pages import Block, Page, PageImage
from skill_eval_inspect.records.renderings import Rendering
from skill_eval_inspect.records.snapshot import FinishedRun, Snapshot, in_dependency_folder
from skill_eval_inspect.rendering.renderer import can_render
from skill_eval_inspect.text.counting import counted
from skill_eval_inspect.text.shortening import clip

FIXTURE_CHARACTERS = 30_000
"""The part of the first page that files the agent did not touch may take, unless an assertion names them."""
IMAGES = 16
"""The most on one page."""

_SEARCHED_BYTES = 1 << 20
_OPENING_CHARACTERS = 2000
_DIFF_CHARACTERS = 20_000
_DIFF_LINES = 20_000
_SMALLEST_PART = 200
_PART_HEADING = 50


class FileEvidence:
    def __init__(self, run: FinishedRun, claims: Sequence[str]) -> None:
        self._run = run
        self._wording = " ".join(claims).lower()
        self._words = set(re.findall(r"[\w-]{4,}", self._wording))
        self._contents: dict[str, FileContent] = {}
        self.paths = sorted((path for path in run.paths if not in_dependency_folder(path)), key=self._rank)
        """The files at the end of the run, those most likely to matter first."""
        self.work = [path for path in self.paths if path in run.changes or path in run.snapshot.renderings]
        """Those that the agent made or changed, or whose looks it changed."""

    def why_unseen(self, path: str) -> str | None:
        """None once the grader has been shown all of the file."""
        if (content := self._contents.get(path)) is None:
            return "not shown"
        if content.text_is_left:
            return "not shown" if content.read_to is None else f"shown up to character {content.read_to:,}"
        return f"{counted(len(content.pictures), 'picture')} not shown" if content.pictures else content.missing

    def could_hide_something(self, path: str) -> bool:
        """Whether the file has words or pictures that the grader has not seen."""
        return self.why_unseen(path) is not None and self._contents.get(path, FileContent()).is_readable

    def is_broken(self, path: str) -> bool:
        return is_document(path) and path in self._contents and self._contents[path].text is None

    def has_no_picture(self, path: str) -> bool:
        """Whether the file has looks, and there is no picture of them."""
        return can_render(path) and not self._run.snapshot.renderings.get(path, Rendering()).pictures

    def has_caveats(self, path: str) -> bool:
        """Whether rendering reported something, such as a style sheet that it could not fetch or pages left out."""
        return bool(self._run.snapshot.renderings.get(path, Rendering()).notes)

    def first_page(self, room: int) -> Page:
        page, work = Page(), set(self.work)
        first = [path for path in self.paths if path in work or self._is_named(path)]
        # Whole files come first, so that one huge file crowds out nothing.
        for path in first:
            room -= self._add_text(path, page, room * 3 // 4, whole=True)
        for path in first:
            room -= self._add_notes(path, page, room // 2)
        for path in first:
            room -= self._add_text(path, page, room if self._is_named(path) else min(room, _OPENING_CHARACTERS))
        room = min(room, FIXTURE_CHARACTERS)
        given = [path for path in self.paths if path not in work][:200]
        for path in given:
            if self._run.after[path].size <= room or is_document(path):
                room -= self._add_text(path, page, room, whole=True)
        self._add_pictures(first, page)
        self._add_pictures(given, page)
        return page

    def more(self, wanted: Collection[str], room: int) -> Page:
        """The next unread parts of these files."""
        page, paths = Page(), [path for path in self.paths if path in wanted]
        for path in paths:
            room -= self._add_text(path, page, room)
        self._add_pictures(paths, page)
        return page

    def _add_text(self, path: str, page: Page, room: int, *, whole: bool = False) -> int:
        """Returns how much of the room it took."""
        heading = f"file {path} ({self._run.changes.get(path, 'given to the agent, unchanged')})"
        room -= Block(heading, "").size + _PART_HEADING
        if room < _SMALLEST_PART or not (content := self._content(path)).text_is_left:
            return 0
        text, start = content.text or "", content.read_to or 0
        end = min(start + room, len(text))
        if end < len(text) and whole:
            return 0
        if start or end < len(text):
            heading += f", characters {start:,} to {end:,} only"
        content.read_to = end
        page.blocks.append(Block(heading, text[start:end], file=path))
        return page.blocks[-1].size

    def _add_notes(self, path: str, page: Page, room: int) -> int:
        """Adds what rendering found and what the agent changed. Returns how much of the room that took."""
        if room < _SMALLEST_PART:
            return 0
        rendering = self._run.snapshot.renderings.get(path, Rendering())
        notes = [*rendering.notes, *(f"Console error: {error}" for error in rendering.console_errors)]
        if self.has_no_picture(path):
            notes.append(f"There is no picture of this file. {rendering.problem or 'It was not rendered.'}")
        texts = {f"rendering of {path}": "\n".join(notes), f"what the agent changed in {path}": self._diff(path)}
        most = min(room // 3, _DIFF_CHARACTERS)
        blocks = [Block(heading, clip(text, most), file=path) for heading, text in texts.items() if text]
        page.blocks += blocks
        return sum(block.size for block in blocks)

    def _add_pictures(self, paths: Sequence[str], page: Page) -> None:
        """Takes them from each file in turn, so that one long document crowds out no other."""
        queues = [[(path, p) for p in self._contents[path].pictures] for path in paths if path in self._contents]
        in_turn = [waiting for round_ in zip_longest(*queues) for waiting in round_ if waiting]
        for path, picture in sorted(in_turn[: IMAGES - len(page.images)], key=lambda waiting: waiting[0]):
            self._contents[path].pictures.remove(picture)
            if url := image_url(self._run.store.path(picture.digest).read_bytes()):
                page.images.append(PageImage(f"{path}, {picture.label}", url, path))

    def _diff(self, path: str) -> str:
        if self._run.changes.get(path) != "changed":
            return ""
        at_start = FinishedRun(Snapshot(start=self._run.snapshot.start), self._run.store)
        old, new = content_of(at_start, path).text, self._content(path).text
        if old is None or new is None or max(old.count("\n"), new.count("\n")) > _DIFF_LINES:
            return ""
        return "\n".join(difflib.unified_diff(old.split("\n"), new.split("\n"), "before", "after", n=1, lineterm=""))

    def _content(self, path: str) -> FileContent:
        if path not in self._contents:
            self._contents[path] = content_of(self._run, path)
        return self._contents[path]

    def _is_named(self, path: str) -> bool:
        name = path.rpartition("/")[2].lower()
        return name in self._wording and ("." in name or name in self._words)

    def _rank(self, path: str) -> tuple[bool, bool, int, int]:
        touched = path in self._run.changes
        start = start_of(self._run, path, _SEARCHED_BYTES) if touched and self._words else b""
        searched = (path + start.decode("latin-1")).lower()
        shared = sum(word in searched for word in self._words)
        return not self._is_named(path), not touched, -shared, self._run.after[path].size
