"""Host files that go into sandboxes: hashed once, then copied once into the iteration so that they cannot change."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from skill_eval_inspect.checks.assertions import Fixture
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.records.snapshot import File, Tree
from skill_eval_inspect.records.store import Store


class Inputs:
    def __init__(self) -> None:
        self._files: dict[Path, File] = {}
        self._sources: dict[str | None, Path] = {}

    def tree(self, fixtures: Iterable[Fixture], prefix: str = "") -> Tree:
        return {prefix + fixture.to: self.file(fixture.source) for fixture in fixtures}

    def file(self, source: Path) -> File:
        if source not in self._files:
            try:
                with source.open("rb") as content:
                    digest = hashlib.file_digest(content, "sha256").hexdigest()
                    self._files[source] = File(digest, content.tell(), bool(source.stat().st_mode & 0o100))
            except OSError as error:
                raise InputError(f"{source} cannot be read: {error.strerror}.") from error
            self._sources.setdefault(digest, source)
        return self._files[source]

    def source(self, file: File) -> Path:
        return self._sources[file.digest]

    def copy_to(self, store: Store) -> None:
        """Copies every file that was hashed into the store, from which the runs take them."""
        for digest, source in self._sources.items():
            if not store.keep(source, str(digest)):
                raise InputError(f"{source} changed while the command was starting. Run it again.")
