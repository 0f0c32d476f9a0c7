"""Inspect keeps traces and caches under HOME, and fails where it cannot write there."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import platformdirs

from skill_eval_inspect.log import log

_FOLDERS = {"XDG_DATA_HOME": platformdirs.user_data_path, "XDG_CACHE_HOME": platformdirs.user_cache_path}


@contextmanager
def writable_inspect_folders() -> Iterator[None]:
    """For the length of the block, gives Inspect a temporary folder in place of each that cannot be written."""
    with ExitStack() as held:
        for variable, usual in _FOLDERS.items():
            try:
                usual("inspect_ai").mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=usual("inspect_ai")).close()
            except OSError as error:
                log.info("using a temporary folder for Inspect", variable=variable, error=str(error))
                held.callback(_restore, variable, os.environ.get(variable))
                os.environ[variable] = held.enter_context(tempfile.TemporaryDirectory(prefix="skill-eval-"))
        yield


def _restore(variable: str, value: str | None) -> None:
    del os.environ[variable]
    if value is not None:
        os.environ[variable] = value
