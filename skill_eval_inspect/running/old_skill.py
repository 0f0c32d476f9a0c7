"""The earlier version of a skill that `--against` names: a folder or a git revision."""

import subprocess
import tarfile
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
    with tempfile.TemporaryFile() as archive:
        command = [
            "git",
            "-C",
            str(repository),
            "archive",
            "--format=tar",
            "--end-of-options",
            f"{revision}:{path}",
        ]
        try:
            subprocess.run(command, stdout=archive, stderr=subprocess.PIPE, check=True, text=True)
            archive.seek(0)
            with tarfile.open(fileobj=archive) as files:
                files.extractall(folder, filter="data")
        except (OSError, subprocess.CalledProcessError, tarfile.TarError) as error:
            reason = str(getattr(error, "stderr", error)).strip()
            raise InputError(
                f"--against {revision} is neither a skill's folder nor a git revision that has this skill ({reason})."
            ) from error
    return folder
