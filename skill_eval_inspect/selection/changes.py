"""Which skills a change in git touches."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import InputError, PrerequisiteError
from skill_eval_inspect.git import GitError, git
from skill_eval_inspect.reading.notes import Notes
from skill_eval_inspect.reading.walking import is_within, real, walk
from skill_eval_inspect.suite.cases import Case
from skill_eval_inspect.suite.dialects.suite_reader import read_suite
from skill_eval_inspect.text.quoting import located, printable, quoted


def changed_since(ref: str, configs: Sequence[Config]) -> list[Config]:
    """The skills whose folder, suite, config, companions, link targets or fixtures changed since `ref`.

    Changes are counted from the merge base. Uncommitted and untracked files count; results do not.
    """
    changes = {top: _changed_files(ref, top) for top in dict.fromkeys(config.repository for config in configs)}

    def has_changed(config: Config) -> bool:
        parts = (config.folder, config.suite, config.triggers, config.source, config.sandbox.dockerfile)
        watched = [path for path in (*parts, *config.companions) if path]
        results = () if config.folder.is_relative_to(config.workspace) else (config.workspace,)
        files = [file for file in changes[config.repository] if not any(map(file.is_relative_to, results))]
        if not files or any(file.is_relative_to(path) for file in files for path in watched):
            return bool(files)
        cases = _cases(config)
        fixtures = {file.source for case in cases for file in case.fixtures}.union(*(case.held_back for case in cases))
        used = {*fixtures, *_link_targets(watched, config.repository, results)}
        homes = {source.parent for source in fixtures}

        def matters(file: Path) -> bool:
            if not os.path.lexists(file):
                # Today's suite cannot list a deleted fixture: it lay beside the others, or a case now misses it.
                if file.parent in homes or any(file.name in (case.blocked or "") for case in cases):
                    return True
            elif file.is_symlink() and any(path.is_relative_to(real(file)) for path in used):
                return True
            return not used.isdisjoint((file, *file.parents))

        return any(map(matters, files))

    return [config for config in configs if has_changed(config)]


def _cases(config: Config) -> Sequence[Case]:
    # A fault in a suite that nobody touched is not this change's.
    return read_suite(config, Notes()).cases if config.suite else ()


def _link_targets(paths: Sequence[Path], repository: Path, results: Sequence[Path]) -> set[Path]:
    """The real paths of these files and folders and of all that is in them, even where a link is broken."""
    targets = set(map(real, paths))

    def note(relative: str, target: str) -> bool:
        if Path(relative).name in (".git", "node_modules") or any(is_within(target, path) for path in results):
            return True
        targets.add(Path(target))
        return False

    for folder in filter(Path.is_dir, paths):
        with suppress(InputError):
            list(walk(folder, repository, note))
    return {target for target in targets if target.is_relative_to(repository)}


def _changed_files(ref: str, repository: Path) -> list[Path]:
    if not (repository / ".git").exists():
        raise InputError(f"{located(repository)}: not in a git repository, so --changed has nothing to compare with.")
    if not shutil.which("git"):
        raise PrerequisiteError("--changed needs git, which is not on the PATH. Install it.")
    try:
        base = git(repository, "merge-base", "--end-of-options", ref, "HEAD").strip()
        names = git(repository, "diff", "--name-only", "--no-renames", "--no-ext-diff", "-z", base, "--")
        names += git(repository, "ls-files", "--others", "--exclude-standard", "-z")
    except GitError as error:
        cause = printable(str(error)) or "it shares no history with HEAD"
        fix = "Name a branch, tag or commit; in a shallow clone, fetch its history first."
        raise InputError(f"--changed {quoted(ref)}: {cause}. {fix}") from None
    return [repository / name for name in names.split("\0") if name]
