"""Moved to `results.advice`."""

from skill_eval_inspect.results.advice import Advice

__all__ = ["Advice"]
