"""The files and answers that a page embeds: each once, and only so much of them."""

import base64
import difflib
import hashlib
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TypedDict

from skill_eval_inspect.reports.rendering import rendered
from skill_eval_inspect.reports.text import printable

PAGE_BYTES = 10 << 20
TEXT_BYTES = 100_000
IMAGE_BYTES = 2 << 20
# Rendering and comparing cost far more time than embedding, so each has a budget of its own.
MARKDOWN_BYTES = 300_000
DIFF_FILE_BYTES = 1 << 20
DIFF_LINES = 2000
DIFF_WORK = 40_000_000
"""The sum, over files, of the product of the lengths of the two changed stretches."""

_IMAGES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp", ".svg": "svg+xml"}
_CONTEXT = 3


class Content(TypedDict, total=False):
    text: str
    html: str
    image: str
    note: str
    """What was left out, and why."""


_FULL = Content(note="Left out to keep this page small.")


@dataclass
class Contents:
    """Each method returns a position in `items`."""

    items: list[Content] = field(default_factory=lambda: [_FULL])
    room: int = PAGE_BYTES
    _markdown_room: int = MARKDOWN_BYTES
    _diff_room: int = DIFF_WORK
    _known: dict[tuple[str, str], int] = field(default_factory=dict)

    def answer(self, text: str, name: str, allowance: int) -> int:
        """Its start is kept even where the `allowance` is small."""
        content = text.encode(errors="replace")
        key = hashlib.sha256(content).hexdigest(), _kind(name)
        if key not in self._known:
            self._keep(key, self._text(content, name, min(allowance, TEXT_BYTES)))
        return self._known[key]

    def file(self, source: Path, digest: str, name: str, allowance: int) -> int:
        key = digest, _kind(name)
        if key in self._known:
            return self._known[key]
        if allowance <= 0:
            return 0
        image = _IMAGES.get(key[1])
        try:
            size = source.stat().st_size
            if image and size > IMAGE_BYTES:
                return self._keep(key, Content(note="The image is too large for this page."))
            if (size if image else min(size, TEXT_BYTES)) > allowance:
                return 0
            with source.open("rb") as stream:
                content = stream.read(IMAGE_BYTES if image else TEXT_BYTES + 1)
        except OSError:
            return self._keep(key, Content(note="Its content is missing from the iteration's folder."))
        if image:
            return self._keep(key, Content(image=f"data:image/{image};base64,{base64.b64encode(content).decode()}"))
        if b"\0" in content[:8000] or content.startswith(b"%PDF-"):
            return self._keep(key, Content(note="A binary file."))
        return self._keep(key, self._text(content, name, TEXT_BYTES))

    def diff(self, before: Path, after: Path | None, allowance: int) -> int | None:
        """None where either is not text. `after` is None for a deleted file."""
        key = before.name, after.name if after else "deleted"
        if key in self._known:
            return self._known[key]
        if allowance <= 0:
            return 0
        try:
            if any(path and path.stat().st_size > DIFF_FILE_BYTES for path in (before, after)):
                return self._keep(key, Content(note="No diff: the file is too large."))
            old, new = before.read_bytes(), after.read_bytes() if after else b""
        except OSError:
            return None
        if b"\0" in old or b"\0" in new:
            return None
        text = self._compared(*(side.decode(errors="replace").splitlines() for side in (old, new)))
        if text is None:
            return self._keep(key, Content(note="No diff: there is too much to compare."))
        if not text:
            return self._keep(key, Content(note="No line changed: only line endings or permissions can differ."))
        return self._keep(key, self._text(text.encode(), "", min(max(allowance, 2000), TEXT_BYTES)))

    def _compared(self, old: list[str], new: list[str]) -> str | None:
        """difflib can take quadratic time, so it sees only the stretch that changed, and only a short one."""
        start = max(_in_common(old, new) - _CONTEXT, 0)
        end = max(_in_common(old[start:][::-1], new[start:][::-1]) - _CONTEXT, 0)
        old, new = old[start : len(old) - end], new[start : len(new) - end]
        if len(old) * len(new) > min(DIFF_LINES**2, self._diff_room):
            return None
        self._diff_room -= len(old) * len(new)
        lines = []
        for hunk in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT):
            lines.append(f"@@ line {start + hunk[0][3] + 1}")
            for kind, i, j, k, m in hunk:
                lines += [(" " if kind == "equal" else "-") + line for line in old[i:j]]
                lines += [] if kind == "equal" else ["+" + line for line in new[k:m]]
        return "\n".join(lines)

    def _text(self, content: bytes, name: str, most: int) -> Content:
        item = Content(text=printable(content[:most].decode(errors="replace")))
        notes = [f"Only the first {most:,} bytes are shown."] if len(content) > most else []
        if _kind(name) == ".md":
            if html := self._rendered(item["text"]):
                item["html"] = html
            elif item["text"].strip():
                notes.append("Shown as source, to keep this page quick.")
        if notes:
            item["note"] = " ".join(notes)
        return item

    def _rendered(self, text: str) -> str | None:
        if len(text) > self._markdown_room:
            return None
        self._markdown_room -= len(text)
        html = rendered(text)
        return html if len(html) <= 5 * TEXT_BYTES else None

    def _keep(self, key: tuple[str, str], item: Content) -> int:
        self.room -= sum(len(str(part).encode()) for part in item.values())
        self._known[key] = len(self.items)
        self.items.append(item)
        return self._known[key]


def _kind(name: str) -> str:
    """The same bytes are shown differently as Markdown, as an image and as anything else."""
    suffix = PurePosixPath(name).suffix.lower()
    return ".md" if suffix in (".md", ".markdown") else suffix if suffix in _IMAGES else ""


def _in_common(old: list[str], new: list[str]) -> int:
    return next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
