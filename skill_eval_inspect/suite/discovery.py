"""Which skills a command is about, when it is given several, a parent folder or a git ref."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from skill_eval_inspect.errors import InputError, PrerequisiteError
from skill_eval_inspect.suite import layout
from skill_eval_inspect.suite.config import CONFIG_FILE, Config
from skill_eval_inspect.suite.messages import located, printable, quoted
from skill_eval_inspect.suite.walking import real


def skill_folders(paths: Sequence[Path]) -> list[Path]:
    """Each skill once, a parent folder standing for its direct children. No path at all means the current folder.

    A path that is neither is passed on, so that loading it says what is wrong.
    """
    found: dict[Path, Path] = {}
    for path in paths or [Path()]:
        inside = [] if _is_skill(path) else [child for child in layout.children(path) if _is_skill(child)]
        for folder in inside or [path]:
            found.setdefault(real(folder), folder)
    return list(found.values())


def workspace_of(folder: Path, folders: Sequence[Path], given: Path | None) -> Path | None:
    """Several skills under one `--workspace` each get a folder in it."""
    return given / real(folder).name if given and len(folders) > 1 else given


def changed_since(ref: str, configs: Sequence[Config]) -> list[Config]:
    """The skills whose folder, suite, config or companions differ from the merge base with `ref`.

    Uncommitted and untracked files count; results do not.
    """
    changes = {top: _changed_files(ref, top) for top in dict.fromkeys(config.repository for config in configs)}

    def has_changed(config: Config) -> bool:
        parts = (config.folder, config.suite, config.triggers, config.source, config.sandbox.dockerfile)
        watched = [path for path in (*parts, *config.companions) if path]
        results = () if config.folder.is_relative_to(config.workspace) else (config.workspace,)
        return any(
            any(map(file.is_relative_to, watched)) and not any(map(file.is_relative_to, results))
            for file in changes[config.repository]
        )

    return [config for config in configs if has_changed(config)]


def _is_skill(path: Path) -> bool:
    if layout.skill_file_in(path) or os.path.lexists(path / ".claude-plugin/plugin.json"):
        return True
    # A config may point at a skill file, or be a parent's, shared by its children.
    return os.path.lexists(path / CONFIG_FILE) and not any(map(layout.skill_file_in, layout.children(path)))


def _changed_files(ref: str, repository: Path) -> list[Path]:
    if not (repository / ".git").exists():
        raise InputError(f"{located(repository)}: not in a git repository, so --changed has nothing to compare with.")
    try:
        base = _git(repository, "merge-base", "--end-of-options", ref, "HEAD").strip()
        names = _git(repository, "diff", "--name-only", "--no-renames", "--no-ext-diff", "-z", base, "--")
        names += _git(repository, "ls-files", "--others", "--exclude-standard", "-z")
    except subprocess.CalledProcessError as error:
        cause = printable(os.fsdecode(error.stderr).strip()) or "it shares no history with HEAD"
        fix = "Name a branch, tag or commit; in a shallow clone, fetch its history first."
        raise InputError(f"--changed {quoted(ref)}: {cause}. {fix}") from None
    except FileNotFoundError:
        raise PrerequisiteError("--changed needs git, which is not on the PATH. Install it.") from None
    return [repository / name for name in names.split("\0") if name]


def _git(repository: Path, *arguments: str) -> str:
    # A repository's own config can name a file-system monitor, which is a program.
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    return os.fsdecode(subprocess.run(command, cwd=repository, capture_output=True, check=True).stdout)
