"""Chooses which of a run's files the grader reads, by relevance, and keeps count of what it has not seen."""

import base64
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from skill_eval_inspect.grading.documents import READERS, TEXT_CHARACTERS, document_text
from skill_eval_inspect.records.snapshot import FinishedRun

PAGE_CHARACTERS = 150_000
FIXTURE_CHARACTERS = 30_000
"""The part of the first page that files the agent did not touch may take, unless an assertion names them."""
IMAGES = 8
IMAGE_BYTES = 3_700_000

_IMAGE_TYPES = {b"\x89PNG\r\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}
_SEARCHED_BYTES = 1 << 20


def image_url(path: str, content: bytes) -> str | None:
    """A data URL, if this is an image that models accept."""
    kind = next((kind for magic, kind in _IMAGE_TYPES.items() if content.startswith(magic)), None)
    if kind is None or len(content) > IMAGE_BYTES or (kind == "webp" and not path.endswith(".webp")):
        return None
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


@dataclass
class Page:
    texts: dict[str, str] = field(default_factory=dict)
    """By heading."""
    images: dict[str, str] = field(default_factory=dict)


class Exhibits:
    def __init__(self, run: FinishedRun, claims: Sequence[str]) -> None:
        self._run = run
        self._wording = " ".join(claims).lower()
        self._words = set(re.findall(r"[\w-]{4,}", self._wording))
        self._texts: dict[str, str | None] = {}
        self._read_to: dict[str, int] = {}
        self.unseen = dict.fromkeys(sorted(run.paths, key=self._rank), "not shown")
        """The files that the grader has not read to the end, most relevant first, each with the reason."""

    @property
    def unread_work(self) -> list[str]:
        """What the agent wrote that has words in it which the grader has not read."""
        return [
            path for path, why in self.unseen.items() if path in self._run.changes and why not in ("binary", "link")
        ]

    async def first_page(self) -> Page:
        page, room = Page(), PAGE_CHARACTERS
        work = [path for path in self.unseen if path in self._run.changes or self._named(path)]
        # Whole files first, so that one huge file crowds out nothing.
        for path in work:
            room -= await self._show(path, page, min(room, PAGE_CHARACTERS // 2), whole=True)
        for path in [path for path in work if path in self.unseen]:
            room -= await self._show(path, page, room if self._named(path) else min(room, 2000), whole=False)
        room = min(room, FIXTURE_CHARACTERS)
        for path in [path for path in self.unseen if path not in self._run.changes][:200]:
            if self._run.after[path].size <= room:
                room -= await self._show(path, page, room, whole=True)
        return page

    async def next_page(self, wanted: Collection[str]) -> Page:
        page, room = Page(), PAGE_CHARACTERS
        for path in [path for path in self.unseen if path in wanted]:
            room -= await self._show(path, page, room, whole=False)
        return page

    async def _show(self, path: str, page: Page, room: int, *, whole: bool) -> int:
        """Returns how much of the room it took."""
        if room < 200:
            return 0
        text = await self._text(path)
        if text is None:
            self._show_image(path, page)
            return 0
        start = self._read_to.get(path, 0)
        part = text[start : start + room]
        finished = start + len(part) == len(text)
        if not finished and whole:
            return 0
        heading = f"{path} ({self._run.changes.get(path, 'given to the agent, unchanged')})"
        self._read_to[path] = start + len(part)
        if finished and len(text) < TEXT_CHARACTERS:
            del self.unseen[path], self._texts[path]
        else:
            self.unseen[path] = f"shown up to character {self._read_to[path]:,}"
        if start or not finished:
            heading += f", characters {start:,} to {self._read_to[path]:,} only"
        if part or not start:
            page.texts[heading] = part
        return len(part) + len(heading)

    def _show_image(self, path: str, page: Page) -> None:
        if self.unseen[path] in ("binary", "image, not shown") and self._run.after[path].size <= IMAGE_BYTES:
            url = image_url(path, self._run.read(path) or b"")
            if url and len(page.images) < IMAGES:
                page.images[path] = url
                del self.unseen[path]
            elif url:
                self.unseen[path] = "image, not shown"

    async def _text(self, path: str) -> str | None:
        if path not in self._texts:
            self._texts[path], why = await self._load(path)
            self.unseen[path] = why
        return self._texts[path]

    async def _load(self, path: str) -> tuple[str | None, str]:
        file = self._run.after[path]
        if file.digest is None:
            return None, "link" if file.link else "too large to keep"
        if PurePosixPath(path).suffix.lower() in READERS:
            text = await document_text(path, self._run.store.path(file.digest))
            return text, "not shown" if text is not None else "could not be opened"
        head = self._head(path, TEXT_CHARACTERS)
        if b"\0" in head[:8000]:
            return None, "binary"
        text = head.decode(errors="replace")
        return text.ljust(TEXT_CHARACTERS) if file.size > len(head) else text, "not shown"

    def _head(self, path: str, size: int) -> bytes:
        if (digest := self._run.digest(path)) is None:
            return b""
        with self._run.store.path(digest).open("rb") as content:
            return content.read(size)

    def _named(self, path: str) -> bool:
        name = path.rpartition("/")[2].lower()
        return name in self._wording and ("." in name or name in self._words)

    def _rank(self, path: str) -> tuple[bool, bool, int, int]:
        touched = path in self._run.changes
        searched = path.lower() + (self._head(path, _SEARCHED_BYTES).decode("latin-1").lower() if touched else "")
        shared = sum(word in searched for word in self._words)
        return not self._named(path), not touched, -shared, self._run.after[path].size
