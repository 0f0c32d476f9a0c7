"""The earlier version of a skill that `--against` names: a folder or a git revision."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.suite.config import Config
from skill_eval_inspect.suite.loading import load_subject
from skill_eval_inspect.suite.skill import Subject


@contextmanager
def old_subject(config: Config, against: str) -> Iterator[Subject]:
    """The work tree is never touched, and the old version's config is never read."""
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
            folder, companions = _export(config.repository, against, config.folder, top), []
            for companion in config.companions:
                # One that the revision does not have was no part of the old version.
                with suppress(InputError):
                    companions.append(_export(config.repository, against, companion, top))
            yield subject(folder, folder / entry, companions)


def _export(repository: Path, revision: str, current: Path, top: Path) -> Path:
    """Returns where, under `top`, that revision of the `current` folder now is."""
    path = "/".join(current.relative_to(repository).parts)
    folder = top / path
    folder.mkdir(parents=True, exist_ok=True)
    git = ["git", "-C", str(repository), "-c", "core.fsmonitor=false", "-c", "core.sparseCheckout=false"]
    # An index of its own leaves the user's alone; `git archive` would leave out files marked export-ignore.
    environment = os.environ | {"GIT_INDEX_FILE": f"{top}.index"}
    try:
        for step in (["read-tree", "--", f"{revision}:{path}"], ["checkout-index", "-af", f"--prefix={folder}/"]):
            subprocess.run([*git, *step], env=environment, capture_output=True, check=True, text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        reason = str(getattr(error, "stderr", error)).strip()
        raise InputError(
            f"--against {revision} is neither a skill's folder nor a git revision that has this skill ({reason})."
        ) from error
    return folder
