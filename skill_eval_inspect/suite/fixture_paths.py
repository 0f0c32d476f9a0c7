"""Decides which file or folder a path in a suite means."""

import os
import posixpath
from itertools import islice, takewhile
from pathlib import Path

from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.documents import Node
from skill_eval_inspect.reading.globs import glob_depth, is_glob, matching
from skill_eval_inspect.reading.walking import real, walk
from skill_eval_inspect.suite.privacy import Privacy
from skill_eval_inspect.text.quoting import located, quoted
from skill_eval_inspect.text.suggestions import nearest

# Comparing paths is slow, and a suite may miss thousands.
_MOST_SUGGESTIONS_TRIED = 2_000
_MOST_SUGGESTIONS_MADE = 10


def split_glob(root: Path, path: str) -> tuple[str, str]:
    """The path up to its first wildcard, and the rest. A name such as `[id].tsx` that exists is no glob."""
    if os.path.lexists(root / path):
        return path, ""
    fixed = "/".join(takewhile(lambda part: not is_glob(part), path.split("/")))
    return fixed, path.removeprefix(fixed).lstrip("/")


class FixturePaths:
    def __init__(self, config: Config, privacy: Privacy) -> None:
        self._config, self._privacy = config, privacy
        self._nearby: dict[Path, list[str]] = {}
        self._missed = 0
        suite = config.suite or config.folder
        home = real(suite if suite.is_dir() else suite.parent)
        # Only the command line can name a suite outside the repository, and that vouches for its folder.
        self._allowed = (config.repository,) if home.is_relative_to(config.repository) else (config.repository, home)

    def boundary(self, path: Path) -> Path | None:
        """The folder that a real path may not leave. None if it is outside already."""
        return next((top for top in self._allowed if path.is_relative_to(top)), None)

    def roots(self, node: Node) -> tuple[Path, ...]:
        """The folders that a path in this file may be relative to."""
        config, home = self._config, real(node.document.file.parent)
        return tuple(dict.fromkeys([config.file_root, config.folder, home, home.parent, config.repository]))

    def root_of(self, node: Node, path: str, roots: tuple[Path, ...]) -> Path:
        """The one root under which the path exists. Raises InputError if there is none, or if it means two things."""
        meanings = self._meanings(path, roots)
        if len(meanings) > 1:
            raise self._ambiguous(node, path, meanings, roots)
        if meanings:
            return next(iter(meanings.values()))
        targets = {root: root / split_glob(root, path)[0] for root in roots}
        outside = [root for root, target in targets.items() if not self.boundary(real(target))]
        if len(outside) == len(roots) or any(self.boundary(r) and os.path.lexists(targets[r]) for r in outside):
            raise self.outside(node, path)
        raise self.missing(node)

    def outside(self, node: Node, path: str) -> InputError:
        top = located(self._config.repository)
        return node.error(f"{quoted(path)} leads outside {top}. Copy the file to evals/files/ and list that.")

    def missing(self, node: Node, advice: str = "") -> InputError:
        path, home = node.text().strip(), node.document.file.parent
        if home not in self._nearby:
            self._nearby[home] = self._files_near(home)
        self._missed += 1
        nearby = self._nearby[home] if self._missed <= _MOST_SUGGESTIONS_MADE else []
        same_name = [other for other in nearby if posixpath.basename(other).lower() == posixpath.basename(path).lower()]
        meant = nearest(path, same_name, 0) or nearest(path, nearby, 0.85)
        fix = (f"Did you mean {quoted(meant)}?" if meant else "Add it, or correct the path.") + advice
        return node.error(f"{quoted(path)} {'matches no file' if is_glob(path) else 'does not exist'}. {fix}")

    def _meanings(self, path: str, roots: tuple[Path, ...]) -> dict[Path, Path]:
        """Each real place that the path names -> the first root that leads there."""
        meanings: dict[Path, Path] = {}
        # "." and "**/x" would be found under every root, so they are defined to mean the first.
        fits_any_root = path.startswith(("**", "./**")) or not path.strip("./")
        for root in roots:
            fixed, pattern = split_glob(root, path)
            target = real(root / fixed)
            if target not in meanings and self._exists(target, pattern):
                meanings[target] = root
                if fits_any_root or (root == self._config.file_root and self._config.has_file_root):
                    break
        return meanings

    def _exists(self, target: Path, pattern: str) -> bool:
        if not (boundary := self.boundary(target)):
            return False
        if not pattern:
            return os.path.isfile(target) or os.path.isdir(target)  # noqa: PTH112, PTH113
        if not os.path.isdir(target):  # noqa: PTH112
            return False
        files = walk(target, boundary, lambda _, path: self._privacy.covers(path), glob_depth(pattern))
        return any(matching(pattern, [file.relative]) for file in files)

    def _ambiguous(self, node: Node, path: str, meanings: dict[Path, Path], roots: tuple[Path, ...]) -> InputError:
        choices = []
        for target, root in meanings.items():
            pattern = split_glob(root, path)[1]
            spellings = sorted((Path(os.path.relpath(target, start), pattern).as_posix() for start in roots), key=len)
            clear = (spelling for spelling in spellings if list(self._meanings(spelling, roots)) == [target])
            if spelling := next(clear, None):
                choices.append(f'{{"from": {quoted(spelling)}, "to": {quoted(split_glob(root, path)[0] or ".")}}}')
            else:
                choices.append(f"file_root = {quoted(os.path.relpath(root, self._config.folder))} in the config")
        places = " or ".join(located(target) for target in meanings)
        return node.error(f"{quoted(path)} could mean {places}. Say which: write {' or '.join(choices)}.")

    def _files_near(self, home: Path) -> list[str]:
        def skip(relative: str, path: str) -> bool:
            return relative.endswith("node_modules") or self._privacy.covers(path)

        prefix = home.relative_to(self._config.folder) if home.is_relative_to(self._config.folder) else Path()
        try:
            found = islice(walk(home, home, skip), _MOST_SUGGESTIONS_TRIED)
            return [posixpath.normpath(f"{prefix.as_posix()}/{file.relative}") for file in found]
        except InputError:
            return []
