"""What changes in this process for the length of a command, and is then put back."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dotenv import dotenv_values

_KEYS = ("_API_KEY", "AWS_BEARER_TOKEN_BEDROCK")


def settle() -> None:
    """Spares what is loaded so far from every scan for garbage until the command ends."""
    gc.freeze()


@contextmanager
def command_environment() -> Iterator[None]:
    """Takes API keys, and nothing else, from `./.env`: a stranger's base URL there could redirect your key."""
    found = dotenv_values(".env", interpolate=False, encoding="utf-8-sig") if Path(".env").is_file() else {}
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
