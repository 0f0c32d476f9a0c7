"""Host files that go into sandboxes: hashed once, then copied once into the iteration so that they cannot change."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from skill_eval_inspect.checks.assertions import Fixture
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.records.snapshot import File, Tree
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.sandboxes.archive import Entry


class Inputs:
    def __init__(self) -> None:
        self._files: dict[Path, File] = {}
        self._sources: dict[str | None, Path] = {}
        # Cases that share a fixture share its entry, and with that its tar header.
        self._entry = cache(self._make_entry)

    def tree(self, fixtures: Iterable[Fixture], prefix: str = "") -> Tree:
        return {prefix + fixture.to: self._file(fixture.source) for fixture in fixtures}

    def digest(self, source: Path) -> str:
        return str(self._file(source).digest)

    def source(self, file: File) -> Path:
        return self._sources[file.digest]

    def freeze(self, store: Store) -> None:
        for digest, source in self._sources.items():
            if not store.keep(source, str(digest)):
                raise InputError(f"{source} changed while the command was starting. Run it again.")
            self._sources[digest] = store.path(str(digest))
        self._entry.cache_clear()

    def entries(self, tree: Tree, folder: str) -> list[Entry]:
        return [self._entry(f"{folder}/{path}", file) for path, file in tree.items()]

    def _make_entry(self, path: str, file: File) -> Entry:
        return Entry(path, self.source(file), 0o755 if file.executable else 0o644)

    def _file(self, source: Path) -> File:
        if source not in self._files:
            try:
                with source.open("rb") as content:
                    digest = hashlib.file_digest(content, "sha256").hexdigest()
                    self._files[source] = File(digest, content.tell(), bool(source.stat().st_mode & 0o100))
            except OSError as error:
                raise InputError(f"{source} cannot be read: {error.strerror}.") from error
            self._sources.setdefault(digest, source)
        return self._files[source]
