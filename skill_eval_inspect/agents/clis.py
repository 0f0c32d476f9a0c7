"""Moved to `install`."""

from skill_eval_inspect.agents.install import image_with

__all__ = ["image_with"]
