"""The earlier version of a skill that `--against` names: a folder or a git revision."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from skill_eval_inspect.config.settings import CONFIG_FILE, Config
from skill_eval_inspect.errors import InputError, NewSkillError
from skill_eval_inspect.git import GitError, git
from skill_eval_inspect.reading.walking import is_within, real, walk
from skill_eval_inspect.skill.plugin import MANIFEST, enclosing_plugin
from skill_eval_inspect.skill.skill import Subject
from skill_eval_inspect.skill.skill_file import skill_file_in
from skill_eval_inspect.suite.loading import load_subject
from skill_eval_inspect.suite.privacy import Privacy
from skill_eval_inspect.text.quoting import located

_SETTINGS_FILES = (CONFIG_FILE, "pyproject.toml", ".gitignore")


@contextmanager
def old_subject(config: Config, against: str) -> Iterator[Subject]:
    """The work tree is never touched. The old version's config is read only to keep its suite out of the sandbox."""
    given, entry = Path(against).expanduser().resolve(), config.skill_file.relative_to(config.folder)

    def subject(folder: Path, file: Path, companions: Sequence[Path] = config.companions) -> Subject:
        return load_subject(config.model_copy(update={"folder": folder, "skill_file": file, "companions": companions}))

    if given.is_file():
        yield subject(given.parent, given)
    elif (given / entry).is_file() or (given / ".claude-plugin").is_dir():
        yield subject(given, given / entry)
    else:
        with tempfile.TemporaryDirectory(prefix="skill-eval-") as temporary:
            top = Path(temporary).resolve() / config.repository.name
            revision = _Revision(config.repository, against, top)
            if found := revision.find(config.folder, entry):
                folder, file = found
            elif found := revision.find(config.folder, Path(MANIFEST)):
                folder, file = found[0], found[0] / entry
            else:
                raise NewSkillError(f"--against {against}: that revision does not have {located(config.folder)}.")
            files = (path if path.is_file() else skill_file_in(path) for path in config.companions)
            # One that the revision does not have was no part of the old version.
            companions = [old for path in files if path and (old := revision.find(path.parent, Path(path.name)))]
            folders = [folder, *(home for home, _ in companions)]
            # The skill may use files of the plugin around it, and the settings above it say what to leave out.
            plugin = enclosing_plugin(config.folder)
            old_plugin = plugin and revision.find(plugin.folder, Path(MANIFEST))
            settings = (parent / name for parent in folder.parents for name in _SETTINGS_FILES)
            revision.export([*folders, *settings, *([old_plugin[0]] if old_plugin else [])])
            privacy = Privacy(config)
            for home in folders:
                _copy_in_links(home, top, lambda _, path: privacy.covers(str(revision.today(path))))
            yield subject(folder, file, [path for _, path in companions])


class _Revision:
    """A revision of the repository, of which only the links and what is asked for are written under `top`."""

    def __init__(self, repository: Path, name: str, top: Path) -> None:
        self._repository, self._name, self._top = repository, name, top
        top.mkdir()
        self._git("read-tree", "--", name)
        entries = [entry.split("\t", 1) for entry in self._git("ls-files", "--stage", "-z").split("\0") if entry]
        self._files = {top / path for _, path in entries}
        self._links = {top / path for mode, path in entries if mode.startswith("120000")}
        self._write(self._links)

    def find(self, folder: Path, entry: Path) -> tuple[Path, Path] | None:
        """Where today's `folder` and its `entry` were, following a rename of the entry."""
        if not folder.is_relative_to(self._repository):
            return None
        file = self._top / folder.relative_to(self._repository) / entry
        old = file if file in self._files or real(file) in self._files else self._renames.get(file)
        if old is None or not (home := real(old.parents[len(entry.parts) - 1])).is_relative_to(self._top):
            return None
        return home, home.joinpath(*old.parts[-len(entry.parts) :])

    def export(self, folders: Iterable[Path]) -> None:
        """Writes the folders, and whatever their links lead to."""
        wanted, more = set[Path](), set(folders)
        while more:
            wanted |= more
            more = {real(link) for link in self._links if not wanted.isdisjoint(link.parents)}
            more = {target for target in more - wanted if target.is_relative_to(self._top)}
        self._write(file for file in self._files - self._links if not wanted.isdisjoint((file, *file.parents)))

    def today(self, path: str) -> Path:
        return self._repository / Path(path).relative_to(self._top) if is_within(path, self._top) else Path(path)

    @cached_property
    def _renames(self) -> dict[Path, Path]:
        options = ("--find-renames", "-l0", "--diff-filter=R", "--name-status", "--no-ext-diff", "-z")
        fields = self._git("diff", *options, "--end-of-options", self._name, "--", own_index=False).split("\0")
        return {self._top / new: self._top / old for old, new in zip(fields[1::3], fields[2::3], strict=True)}

    def _write(self, files: Iterable[Path]) -> None:
        names = "".join(f"{file.relative_to(self._top).as_posix()}\0" for file in files)
        self._git("checkout-index", "-f", f"--prefix={self._top}/", "-z", "--stdin", given=names)

    def _git(self, *step: str, given: str = "", own_index: bool = True) -> str:
        # An index of its own leaves the user's alone; `git archive` would leave out files marked export-ignore.
        env = {"GIT_INDEX_FILE": f"{self._top}.index"} if own_index else {}
        try:
            return git(self._repository, "-c", "core.sparseCheckout=false", *step, given=given, env=env)
        except GitError as error:
            raise InputError(
                f"--against {self._name} is neither a skill's folder nor a git revision ({error})."
            ) from error


def _copy_in_links(folder: Path, top: Path, is_private: Callable[[str, str], bool]) -> None:
    """An old skill is held to its own folder, so a link to elsewhere in the revision becomes a copy.

    One that leaves the revision stays a link, for staging to refuse.
    """
    for link in [path for path in folder.rglob("*") if path.is_symlink()]:
        target = real(link)
        if target.is_relative_to(folder) or not target.is_relative_to(top):
            continue
        link.unlink()
        if is_private(link.name, str(target)) or folder.is_relative_to(target):
            continue
        if target.is_file():
            shutil.copy(target, link)
        for file in list(walk(target, top, is_private)) if target.is_dir() else ():
            copy = link / file.relative
            copy.parent.mkdir(parents=True, exist_ok=True)
            if is_within(file.real, top) and not is_within(file.real, folder):
                shutil.copy(file.real, copy)
            else:
                copy.symlink_to(file.real)
