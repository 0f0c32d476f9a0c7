"""Reads one of a run's files into the text and the pictures that a model can be shown."""

from dataclasses import dataclass, field

from skill_eval_inspect.documents.reading import is_document, read_document
from skill_eval_inspect.grading.images import IMAGE_BYTES, examine_image, image_type
from skill_eval_inspect.records.renderings import Picture, Rendering
from skill_eval_inspect.records.snapshot import FinishedRun

_READ_BYTES = 4_000_000


@dataclass
class FileContent:
    """What there is to show of one file, and how far the grader has got."""

    text: str | None = None
    pictures: list[Picture] = field(default_factory=list)
    """Those not shown yet."""
    missing: str | None = None
    """Why some or all of the file can never be shown."""
    is_readable: bool = True
    """False for a link or a binary file, in which there is nothing to find."""
    read_to: int | None = None

    @property
    def text_is_left(self) -> bool:
        return self.text is not None and self.read_to != len(self.text)


def content_of(run: FinishedRun, path: str) -> FileContent:
    file = run.after[path]
    if file.link:
        return FileContent(missing=f"a link to {file.link}", is_readable=False)
    if file.digest is None:
        return FileContent(missing="too large to keep")
    pictures = list(run.snapshot.renderings.get(path, Rendering()).pictures)
    if is_document(path):
        if (document := read_document(run, path)) is None:
            return FileContent(None, pictures, "could not be opened")
        return FileContent(document.described, pictures, None if document.whole else "too long to read to the end")
    start = start_of(run, path, _READ_BYTES)
    if image_type(start):
        return _image(run, path, file.digest) if file.size <= IMAGE_BYTES else FileContent(missing="too large to show")
    if b"\0" in start[:8000]:
        return FileContent(missing=f"binary, {file.size:,} bytes", is_readable=False)
    missing = "too long to read to the end" if file.size > len(start) else None
    return FileContent(start.decode(errors="replace"), pictures, missing)


def _image(run: FinishedRun, path: str, digest: str) -> FileContent:
    if (facts := examine_image(run.read(path) or b"")) is None:
        return FileContent(missing="a broken image", is_readable=False)
    if facts.frames:
        picture = Picture(label="evenly spaced frames, in reading order", digest=run.store.add(facts.frames))
    else:
        picture = Picture(label="the whole image", digest=digest)
    return FileContent(f"[{facts.description}]", [picture])


def start_of(run: FinishedRun, path: str, size: int) -> bytes:
    if (digest := run.digest(path)) is None:
        return b""
    with run.store.path(digest).open("rb") as content:
        return content.read(size)
