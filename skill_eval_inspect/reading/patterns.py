"""Runs a suite's regular expressions under a time limit."""

import math
import re
from itertools import islice
from typing import Annotated

from pydantic import AfterValidator

from skill_eval_inspect.reading import bounds

TOO_SLOW = f"the pattern took more than {bounds.REGEX_SECONDS:g} s to match; simplify it"


def valid_pattern(pattern: str) -> str:
    import regex

    # Compiling unrolls counted repeats, nested ones by their product, and takes no time limit.
    repeats = [(group, int(count[:12]) or 1) for group, count in re.findall(r"(\)?)\{(\d+)", pattern)]
    largest = max((count for group, count in repeats if not group), default=1)
    if largest * math.prod(count for group, count in repeats if group) > bounds.REGEX_REPEATS:
        raise ValueError(f"repeats more than {bounds.REGEX_REPEATS:,} times. Use + or * in place of a count")
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError, LookupError) as error:
        raise ValueError(f"is not a regular expression: {error}. Put a backslash before literal punctuation") from None
    return pattern


Pattern = Annotated[str, AfterValidator(valid_pattern)]


def find(pattern: str, text: str, most: int | None = 1) -> list[tuple[int, int]]:
    """Where the first matches start and end. Raises TimeoutError past the time limit."""
    import regex

    return [match.span() for match in islice(regex.finditer(pattern, text, timeout=bounds.REGEX_SECONDS), most)]
