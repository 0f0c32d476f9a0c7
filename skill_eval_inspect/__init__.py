"""Tells you whether an Agent Skill helps, what it costs, and whether a change broke it."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skill_eval_inspect.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    """The API loads on first use, so that `--help` and `lint` do not wait for it."""
    if name != "__all__" and (name.startswith("_") or find_spec(f"{__name__}.{name}")):
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.api"), name)
