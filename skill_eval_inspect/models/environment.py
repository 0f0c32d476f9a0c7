"""Sets this process's environment variables and garbage collector for a command, and restores them afterwards."""

import gc
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dotenv import dotenv_values

from skill_eval_inspect.errors import InputError

_KEYS = ("_API_KEY", "AWS_BEARER_TOKEN_BEDROCK")


def settle() -> None:
    """Tells the garbage collector to skip everything loaded so far, until the command ends."""
    gc.freeze()


@contextmanager
def command_environment() -> Iterator[None]:
    """Takes API keys, and nothing else, from `./.env`: a stranger's base URL there could redirect your key."""
    found = _read_dotenv(Path(".env"))
    added = {
        name: value for name, value in found.items() if name.endswith(_KEYS) and value and not os.environ.get(name)
    }
    added["PYTHON_DOTENV_DISABLED"] = "1"
    # An unset secret in CI becomes an empty variable, which the SDKs would take for an address.
    empty = [name for name, value in os.environ.items() if name.endswith("_BASE_URL") and not value]
    before, thresholds = {name: os.environ.get(name) for name in (*added, *empty)}, gc.get_threshold()
    os.environ.update(added)
    for name in empty:
        del os.environ[name]
    # Loading Inspect and a provider's SDK makes a million objects that never die; scanning them takes seconds.
    gc.set_threshold(800_000, 10, 100)
    try:
        yield
    finally:
        gc.freeze()
        gc.unfreeze()  # Together, these move them to the oldest generation unscanned.
        gc.set_threshold(*thresholds)
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def _read_dotenv(file: Path) -> dict[str, str | None]:
    if not file.is_file():
        return {}
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = None
    except OSError as error:
        raise InputError(f"{file.absolute()} cannot be read: {error.strerror}.") from error
    # UTF-16 without a byte order mark decodes as UTF-8, with a NUL beside each letter.
    if text is None or "\0" in text:
        raise InputError(f"{file.absolute()} is not UTF-8 text, so its API keys cannot be read. Save it as UTF-8.")
    return dotenv_values(stream=io.StringIO(text), interpolate=False)
