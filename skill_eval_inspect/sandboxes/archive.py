"""Packs files for a sandbox or an image as a tar archive, a few megabytes at a time."""

import tarfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from skill_eval_inspect.records.snapshot import File
from skill_eval_inspect.sandboxes.layout import UID

PIECE_BYTES = 4 << 20

STAGED_AT = 1_700_000_000
"""One fixed time for every file, so that no run's `ls -l` differs from another's."""


@dataclass(frozen=True)
class Entry:
    path: str
    content: Path | bytes | None
    """None makes a folder."""
    mode: int = 0o644
    owner: int = UID

    @cached_property
    def size(self) -> int:
        return self.content.stat().st_size if isinstance(self.content, Path) else len(self.content or b"")

    @cached_property
    def header(self) -> bytes:
        info = tarfile.TarInfo(self.path.lstrip("/"))
        info.type = tarfile.DIRTYPE if self.content is None else tarfile.REGTYPE
        info.size, info.mode, info.mtime = self.size, self.mode, STAGED_AT
        info.uid = info.gid = self.owner
        return info.tobuf(tarfile.GNU_FORMAT, encoding="utf-8")

    def blocks(self) -> Iterator[bytes]:
        if isinstance(self.content, Path):
            with self.content.open("rb", buffering=0) as file:
                yield from iter(lambda: file.read(min(self.size, 1 << 20)), b"")
        elif self.content:
            yield self.content


def file_entry(path: str, content: Path, file: File) -> Entry:
    return Entry(path, content, 0o755 if file.executable else 0o644)


def tar_pieces(entries: Iterable[Entry]) -> Iterator[bytes]:
    """One archive. Every piece but the last is at least PIECE_BYTES long, and the last is shorter."""
    piece = bytearray()
    for block in _blocks(entries):
        piece += block
        if len(piece) >= PIECE_BYTES:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)


def _blocks(entries: Iterable[Entry]) -> Iterator[bytes]:
    for entry in entries:
        yield entry.header
        yield from entry.blocks()
        yield bytes(-entry.size % tarfile.BLOCKSIZE)
    yield bytes(2 * tarfile.BLOCKSIZE)
