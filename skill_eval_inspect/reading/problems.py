"""One thing that is wrong in a file that a user wrote."""

from typing import Literal

from skill_eval_inspect.frozen import Frozen


class Problem(Frozen):
    level: Literal["error", "warning"]
    message: str
    """Starts with the file and, where there is one, the line."""
