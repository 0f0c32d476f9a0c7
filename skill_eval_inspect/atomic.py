"""Writes that a crash, a full disk or another command cannot leave half done."""

import fcntl
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replaces the file in one step, keeping its permissions."""
    draft = _draft_of(path)
    try:
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yields an empty folder that takes the place of `path` only once the block has filled it."""
    draft = _draft_of(path)
    draft.mkdir()
    try:
        yield draft
        shutil.rmtree(path, ignore_errors=True)
        draft.rename(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def file_lock(path: Path, *, wait: bool) -> Iterator[None]:
    """Ends with its process. Raises BlockingIOError if it is held and we may not `wait`.

    A workspace can come with a cloned skill, so a link in the lock's place is never followed.
    """
    descriptor = os.open(path, os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o644)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def _draft_of(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".draft-{os.getpid()}-{uuid.uuid4().hex[:8]}")
