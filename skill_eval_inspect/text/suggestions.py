"""Suggests the nearest known word for one that was mistyped."""

import difflib
from collections.abc import Iterable

from skill_eval_inspect.text.quoting import quoted


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    return next(iter(difflib.get_close_matches(word[:200], list(choices), 1, cutoff)), None)


def did_you_mean(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence to append, or nothing."""
    found = nearest(word, choices, cutoff)
    return f" Did you mean {quoted(found)}?" if found else ""
