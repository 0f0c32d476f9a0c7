"""File contents kept once each, under their SHA-256."""

import hashlib
import io
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from skill_eval_inspect.errors import InputError


@dataclass(frozen=True)
class Store:
    folder: Path

    def path(self, digest: str) -> Path:
        """The file that holds this content. The digest is checked, since results may come from someone else."""
        if not re.fullmatch("[0-9a-f]{64}", digest) or (path := self.folder / digest).is_symlink():
            raise InputError(f"{self.folder} has no content called {digest[:80]!r}.")
        return path

    def add(self, content: IO[bytes] | bytes) -> str:
        """Stores the content and returns its digest."""
        stream = io.BytesIO(content) if isinstance(content, bytes) else content
        self.folder.mkdir(parents=True, exist_ok=True)
        digest = hashlib.sha256()
        with tempfile.NamedTemporaryFile(dir=self.folder, prefix=".draft-", delete=False) as draft:
            try:
                while block := stream.read(1 << 20):
                    digest.update(block)
                    draft.write(block)
                draft.flush()
                Path(draft.name).chmod(0o644)
                Path(draft.name).replace(self.path(digest.hexdigest()))
            finally:
                Path(draft.name).unlink(missing_ok=True)
        return digest.hexdigest()

    def text(self, digest: str) -> str:
        return self.path(digest).read_bytes().decode(errors="replace")

    def keep(self, source: Path, digest: str) -> bool:
        """Copies a file in, unless its content is already here. Returns False if the file no longer has that digest."""
        if self.path(digest).exists():
            return True
        with source.open("rb") as content:
            return self.add(content) == digest
