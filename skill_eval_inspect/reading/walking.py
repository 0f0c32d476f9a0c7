"""Lists files on the host, without following a link out of the repository."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading import bounds
from skill_eval_inspect.text.quoting import located

_LITTER = ("__pycache__", ".DS_Store", ".mypy_cache", ".pytest_cache", ".ruff_cache")


class Found(NamedTuple):
    """One file. Its paths are strings, because building thousands of Paths is most of the cost of a walk."""

    relative: str
    real: str
    size: int


def real(path: Path) -> Path:
    """The path with links resolved. Unlike `Path.resolve`, it does not raise on a loop."""
    return Path(os.path.realpath(path))


def is_within(path: str, folder: Path | str) -> bool:
    return f"{path}{os.sep}".startswith(f"{str(folder).rstrip(os.sep)}{os.sep}")


def children(folder: Path) -> list[Path]:
    """What is directly in a folder, sorted and without hidden files. Nothing if it cannot be listed."""
    try:
        return sorted(child for child in folder.iterdir() if not child.name.startswith("."))
    except OSError:
        return []


def walk(
    folder: Path,
    boundary: Path,
    skip: Callable[[str, str], bool],
    depth: int = bounds.NESTING,
    on_empty: Callable[[str], object] = lambda _: None,
) -> Iterator[Found]:
    """Regular files in name order, without caches and virtual environments.

    `skip` is asked about each file and folder, by relative and real path. A link that leaves `boundary` is listed
    and not followed, so that the caller can refuse it if it is wanted. `on_empty` is told of each empty folder.
    """

    def below(here: str, prefix: str, parents: tuple[str, ...]) -> Iterator[Found]:
        try:
            entries = sorted(os.scandir(here), key=lambda entry: entry.name)
        except OSError as error:
            raise InputError(f"{located(Path(here))}: cannot be listed: {error.strerror}.") from None
        if not entries:
            on_empty(prefix)
        for entry in entries:
            relative = prefix + entry.name
            target = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
            if entry.name in _LITTER or skip(relative, target):
                continue
            if target != entry.path and not is_within(target, boundary):
                yield Found(relative, target, 0)
            elif os.path.isfile(target):  # noqa: PTH113
                if not relative.isprintable() and relative != relative.encode(errors="replace").decode():
                    raise InputError(f"{located(Path(entry.path))}: the name is not UTF-8. Rename the file.")
                yield Found(relative, target, entry.stat().st_size)
            elif os.path.isdir(target) and len(parents) < depth:  # noqa: PTH112
                circular = any(is_within(parent, target) for parent in parents)
                if not circular and not Path(target, "pyvenv.cfg").exists():
                    yield from below(target, f"{relative}/", (*parents, target))

    start = str(real(folder))
    for count, found in enumerate(below(start, "", (start,)), 1):
        if count > bounds.FILES:
            raise InputError(f"{located(folder)}: holds more than {bounds.FILES:,} files. Name a smaller folder.")
        yield found
