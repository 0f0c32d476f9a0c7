"""Turns an iteration's folder into an archive's, and back.

Everything goes into one zip, except what people open (the reports and feedback) and what would take long to compress
for little gain (Inspect logs and large stored files). Those stay outside it, at the paths that they had.
"""

import filecmp
import os
import re
import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.results.feedback import FEEDBACK
from skill_eval_inspect.results.spending import SPENDING

ZIP = "iteration.zip"
CHANGED_IN_PLACE = (FEEDBACK, SPENDING)
"""Commands write these straight into the archive, and not into an unpacked copy."""

_VISIBLE = ("benchmark.json", "benchmark.md", "report.html", "junit.xml", *CHANGED_IN_PLACE)
_STORED = re.compile(r"files/[0-9a-f]{64}")
_LARGE_BYTES = 1 << 20
_NOT_WORTH_DEFLATING_BYTES = 32 << 20


def pack(source: Path, archive: Path, neighbours: Sequence[Path]) -> None:
    """Writes the iteration at `source` into the archive, replacing each file in one step and removing none.

    A stored file that one of the `neighbours` has is shared with it by a hard link.
    """
    draft, loose = archive / ".draft-zip", []
    with draft.open("wb") as stream:
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as packed:
            for name, entry in _entries(source):
                if _stays_loose(name, entry):
                    loose.append(name)
                elif name != ".lock":
                    _add(packed, name, entry)
        stream.flush()
        os.fsync(stream.fileno())  # The originals are about to be deleted.
    for name in loose:
        if not ((archive / name).is_file() and filecmp.cmp(source / name, archive / name)):
            twins = (other / name for other in neighbours if _STORED.fullmatch(name))
            size = (source / name).stat().st_size
            share(next((t for t in twins if t.is_file() and t.stat().st_size == size), source / name), archive / name)
    draft.replace(archive / ZIP)


def unpack(archive: Path, target: Path) -> None:
    try:
        with zipfile.ZipFile(archive / ZIP) as packed:
            links = _extract(packed, target)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{archive / ZIP} is damaged: {error}. Restore it from a backup.") from error
    loose = [name for name, entry in _entries(archive, skip="notable") if _stays_loose(name, entry)]
    for name in loose:
        # Only stored files are sure never to be written in place.
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (share if _STORED.fullmatch(name) else shutil.copy2)(archive / name, target / name)
    # Links come last, so that nothing is written through one.
    for link, destination in links.items():
        if link.parent.resolve().is_relative_to(target.resolve()) and not os.path.lexists(link):
            link.symlink_to(destination)


def share(source: Path | str, target: Path | str) -> None:
    """A hard link where the file system allows one, and otherwise a copy."""
    draft = Path(target).with_name(".draft-link")
    draft.parent.mkdir(parents=True, exist_ok=True)
    draft.unlink(missing_ok=True)
    try:
        os.link(source, draft)
    except OSError:
        shutil.copy2(source, draft)
    draft.replace(target)
    draft.unlink(missing_ok=True)  # Renaming over another link to the same file leaves both.


def _entries(folder: Path | str, prefix: str = "", skip: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    with os.scandir(folder) as listing:
        entries = sorted((entry for entry in listing if entry.name != skip), key=lambda entry: entry.name)
    for entry in entries:
        yield prefix + entry.name, entry
        if entry.is_dir(follow_symlinks=False):
            yield from _entries(entry.path, f"{prefix}{entry.name}/")


def _stays_loose(name: str, entry: os.DirEntry[str]) -> bool:
    return entry.is_file(follow_symlinks=False) and (
        name in _VISIBLE
        or (name.startswith("logs/") and name.endswith(".eval"))
        or (_STORED.fullmatch(name) is not None and entry.stat().st_size > _LARGE_BYTES)
    )


def _add(packed: zipfile.ZipFile, name: str, entry: os.DirEntry[str]) -> None:
    if entry.is_symlink():
        member = zipfile.ZipInfo(name)
        member.external_attr = (stat.S_IFLNK | 0o777) << 16
        packed.writestr(member, os.fsencode(Path(entry.path).readlink()))
    elif entry.is_dir() or entry.is_file():
        huge = entry.stat().st_size > _NOT_WORTH_DEFLATING_BYTES
        packed.write(entry.path, name, zipfile.ZIP_STORED if huge else None)


def _extract(packed: zipfile.ZipFile, target: Path) -> dict[Path, str]:
    """Extracts all but the links, and returns those."""
    links = {}
    for member in packed.infolist():
        mode = member.external_attr >> 16
        if stat.S_ISLNK(mode):
            links[target / member.filename] = os.fsdecode(packed.read(member))
        else:
            path = packed.extract(member, target)  # It drops `..` and a leading slash.
            if mode & stat.S_IXUSR and not member.is_dir():
                Path(path).chmod(0o755)
    return links
