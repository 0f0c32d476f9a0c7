"""The texts and files that a page embeds: each once, and only so much of them."""

import base64
import hashlib
from pathlib import Path, PurePosixPath
from typing import TypedDict

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reports.embedding.diffs import Differ
from skill_eval_inspect.reports.embedding.markdown_html import rendered
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.text.shortening import clip

TEXT_BYTES = 100_000
FILE_BYTES = 2 << 20
"""The largest image or other binary file that is embedded."""
DIFF_FILE_BYTES = 2 << 20
MARKDOWN_BYTES = 300_000
"""Rendering takes far longer than embedding, so past the weakest cases it has a limit of its own."""
IMAGE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp", ".svg": "svg+xml"}

_SHORTEST_TEXT = 600
_LEFT_OUT = "Left out to keep this page small."


class Content(TypedDict, total=False):
    text: str
    whole: bool
    """The text is exactly the file, so it can be downloaded."""
    html: str
    image: str
    """A data URL."""
    bytes: str
    """The whole file in base64, where it is neither an image nor whole as text."""
    stored: str
    """Where the file is within the iteration, if the page does not hold all of it."""
    note: str
    """What was left out, and why."""


class Contents:
    """Each method embeds something and returns its position in `items`."""

    def __init__(self, iteration: Iteration) -> None:
        self.items: list[Content] = []
        self.room = 0
        """The bytes that the run being embedded may still take. The caller sets it for each run."""
        self.always_render = False
        self._store = iteration.store
        self._folder = iteration.folder
        self._markdown_room = MARKDOWN_BYTES
        self._differ = Differ()
        self._known: dict[tuple[str, str], int] = {}

    def text(self, text: str, name: str = "", *, least: int = _SHORTEST_TEXT) -> int:
        """Keeps its start and end where it is too long, and `least` characters however little room is left."""
        key = hashlib.sha256(text.encode(errors="replace")).hexdigest(), f"text {least} {suffix(name)}"
        if key not in self._known:
            shown = clip(text, max(min(self.room // 2, TEXT_BYTES), least))
            self._keep(key, self._with_html(Content(text=shown), name))
        return self._known[key]

    def stored_text(self, digest: str) -> int:
        """A text in the store that is of less interest than the run itself, so it may be left out."""
        try:
            return self.text(self._store.text(digest)) if self.room > 0 else self.note(_LEFT_OUT)
        except (InputError, OSError):
            return self.note("It is missing from the iteration's folder.")

    def file(self, digest: str, name: str) -> int:
        key, source = (digest, suffix(name)), self._store.path(digest)
        if key in self._known:
            return self._known[key]
        try:
            item = self._read(source, name)
        except OSError:
            return self.note("It is missing from the iteration's folder.")
        if not item.keys() & {"whole", "image", "bytes"}:
            item["stored"] = source.relative_to(self._folder).as_posix()
        return self._keep(key, item)

    def diff(self, before: str, after: str | None) -> int | None:
        """Takes two digests, the second None for a deleted file. None where either is not text or no room is left."""
        key = before, f"diff {after}"
        if key in self._known or self.room <= 0:
            return self._known.get(key)
        paths = [self._store.path(digest) for digest in (before, after) if digest]
        if not all(path.is_file() for path in paths):
            return None
        if any(path.stat().st_size > DIFF_FILE_BYTES for path in paths):
            return self.note("No diff: the file is too large.")
        old, new = paths[0].read_bytes(), paths[1].read_bytes() if after else b""
        if _binary(old) or _binary(new):
            return None
        text = self._differ.diff(*(side.decode(errors="replace").splitlines() for side in (old, new)))
        if text is None:
            return self.note("No diff: the two versions differ in too many places.")
        if not text:
            return self.note("No line changed: only line endings or permissions can differ.")
        self._known[key] = self.text(text)
        return self._known[key]

    def note(self, note: str) -> int:
        key = note, "note"
        return self._known[key] if key in self._known else self._keep(key, Content(note=note))

    def _read(self, source: Path, name: str) -> Content:
        size, image = source.stat().st_size, IMAGE_TYPES.get(suffix(name))
        fits = size <= min(FILE_BYTES, self.room * 3 // 4)
        if self.room <= 0 or (image and not fits):
            return Content() if image else Content(note=_LEFT_OUT)
        with source.open("rb") as stream:
            content = stream.read(size if fits else min(TEXT_BYTES, self.room))
        if image:
            return Content(image=f"data:image/{image};base64,{base64.b64encode(content).decode()}")
        item = Content()
        if not _binary(content):
            start = content[:TEXT_BYTES]
            item = self._with_html(Content(text=start.decode(errors="replace")), name)
            if len(start) < size:
                item["note"] = f"Only the first {len(start):,} bytes are shown."
            elif item["text"].encode() == content:
                item["whole"] = True
        if fits and "whole" not in item:
            item["bytes"] = base64.b64encode(content).decode()
        return item

    def _with_html(self, item: Content, name: str) -> Content:
        text = item["text"]
        if suffix(name) not in (".md", ".markdown") or not text.strip():
            return item
        if self.always_render or len(text) <= self._markdown_room:
            self._markdown_room -= len(text)
            if len(html := rendered(text)) <= 5 * TEXT_BYTES:
                return item | {"html": html}
        return item | {"note": "Shown as source, to keep this page quick."}

    def _keep(self, key: tuple[str, str], item: Content) -> int:
        self.room -= sum(len(str(part)) for part in item.values())
        self._known[key] = len(self.items)
        self.items.append(item)
        return self._known[key]


def suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _binary(content: bytes) -> bool:
    return b"\0" in content[:8000] or content.startswith(b"%PDF-")
