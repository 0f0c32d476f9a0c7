"""Runs git in a user's repository."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from skill_eval_inspect.errors import InputError


class GitError(InputError):
    """The message is git's own, or says that git could not be started."""


def git(repository: Path, *arguments: str, given: str = "", env: Mapping[str, str] | None = None) -> str:
    """Returns what git printed. `given` is its standard input."""
    # A cloned repository's config could name a program of its own as the file monitor.
    command = ["git", "-C", str(repository), "-c", "core.fsmonitor=false", *arguments]
    try:
        ran = subprocess.run(
            command, env={**os.environ, **(env or {})}, input=os.fsencode(given), capture_output=True, check=True
        )
    except (OSError, subprocess.CalledProcessError) as error:
        raise GitError(os.fsdecode(getattr(error, "stderr", str(error))).strip()) from error
    return os.fsdecode(ran.stdout)
