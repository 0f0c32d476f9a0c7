"""What model calls used, in tokens and dollars."""

from typing import Self

from skill_eval_inspect.frozen import Frozen


class Usage(Frozen):
    """What some model calls used. An amount is None if any one call left it unknown."""

    calls: int = 0
    tokens: int | None = 0
    input_tokens: int | None = 0
    """Cached tokens included."""
    output_tokens: int | None = 0
    cache_read_tokens: int | None = 0
    cache_write_tokens: int | None = 0
    hour_cache_write_tokens: int | None = 0
    """Those of `cache_write_tokens` that are kept for an hour, which costs more."""
    cost_usd: float | None = 0
    cold_cost_usd: float | None = 0
    """The cost had the first call found nothing in the prompt cache."""
    warm_cost_usd: float | None = 0
    """The cost had the first call found all of its prompt there."""

    @classmethod
    def unknown(cls, calls: int = 0, tokens: int | None = None) -> Self:
        return cls.model_validate(dict.fromkeys(cls.model_fields) | {"calls": calls, "tokens": tokens})

    def __add__(self, other: Self) -> Self:
        pairs = ((name, mine, getattr(other, name)) for name, mine in self)
        return self.model_validate({name: None if None in (a, b) else a + b for name, a, b in pairs})
