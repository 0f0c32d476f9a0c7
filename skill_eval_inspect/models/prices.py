"""What a model call costs."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from skill_eval_inspect.config.settings import Price
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.records.usage import Usage

_PRICE_LISTS = {"bedrock": "aws", "grok": "x-ai"}
_HOUR_CACHE_WRITE_FACTOR = 2
"""Times the input price, as at Anthropic. The config has no price of its own for these writes."""


class Tokens(NamedTuple):
    input: int
    """Neither read from the prompt cache nor written to it."""
    output: int
    cache_read: int = 0
    cache_write: int = 0
    hour_cache_write: int = 0
    """Those of `cache_write` that are kept for an hour, at a higher price."""

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write


@dataclass(frozen=True)
class Prices:
    """The listed prices, overridden by those in a skill's config."""

    configured: Mapping[str, Price]

    def cost(self, model: str, tokens: Tokens) -> float | None:
        """In dollars, by the config's price if it has one. None for an unknown model."""
        price = next(
            filter(None, map(self.configured.get, (model, model.partition("/")[2], model.split("/")[-1]))), None
        )
        if price is None:
            return listed_cost(model, tokens)
        read, write = (price.input if rate is None else rate for rate in (price.cache_read, price.cache_write))
        hour_extra = max(_HOUR_CACHE_WRITE_FACTOR * price.input - write, 0)
        rates = price.input, price.output, read, write, hour_extra
        return sum(count * rate for count, rate in zip(tokens, rates, strict=True)) / 1e6

    def usage(self, model: str, tokens: Tokens, *, first: bool) -> Usage:
        """The record of one call. A run's `first` call is also priced with an empty cache and with a full one."""
        cost = cold = warm = self.cost(model, tokens)
        if first:
            missed = tokens._replace(cache_read=0, cache_write=tokens.cache_read + tokens.cache_write)
            cold, warm = self.cost(model, missed), self.cost(model, Tokens(0, tokens.output, tokens.prompt))
        return Usage(
            calls=1,
            tokens=tokens.prompt + tokens.output,
            input_tokens=tokens.prompt,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cache_read,
            cache_write_tokens=tokens.cache_write,
            hour_cache_write_tokens=tokens.hour_cache_write,
            cost_usd=cost,
            cold_cost_usd=cold,
            warm_cost_usd=warm,
        )

    def charge(self, model: str, tokens: Tokens) -> float | None:
        """What a budget counts. A skill's config can raise a listed price, but not lower it."""
        costs = {self.cost(model, tokens), *([listed_cost(model, tokens)] if self.configured else [])}
        return max((cost for cost in costs if cost is not None), default=None)

    def repriced(self, model: str, usage: Usage) -> Usage:
        """Stored usage at today's prices. Prices with tiers are applied as if its calls were all of one size."""
        counts = usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens
        if not usage.calls or None in counts:
            return usage
        prompt, output, read, written = (count or 0 for count in counts)
        total = Tokens(prompt - read - written, output, read, written, usage.hour_cache_write_tokens or 0)
        each, rest = zip(*(divmod(count, usage.calls) for count in total), strict=True)
        one, remainder = self.cost(model, Tokens(*each)), self.cost(model, Tokens(*rest))
        cost = None if one is None or remainder is None else one * usage.calls + remainder

        def scaled(before: float | None) -> float | None:
            return before * cost / usage.cost_usd if before and cost and usage.cost_usd else cost

        costs = {"cold_cost_usd": scaled(usage.cold_cost_usd), "warm_cost_usd": scaled(usage.warm_cost_usd)}
        return usage.model_copy(update=costs | {"cost_usd": cost})

    def knows(self, model: str) -> bool:
        return self.cost(model, Tokens(1, 1)) is not None

    def check(self, models: Iterable[str], cap: float | None, warn: Callable[[str], None]) -> None:
        """Warns once of each model with no known price. Under a cap that is an error, since it could not be kept."""
        for model in dict.fromkeys(models):
            if not self.knows(model):
                fix = f'Add "{model}" = {{ input = ..., output = ... }} under [skill_eval.pricing].'
                if cap is not None:
                    raise InputError(f"--max-cost needs the price of {model}, which is unknown. {fix}")
                warn(f"The price of {model} is unknown, so its cost is null. {fix}")


def listed_cost(model: str, tokens: Tokens) -> float | None:
    """In dollars, by the price list of genai-prices. None for a model that it lacks."""
    provider, _, name = model.partition("/")
    if provider == "hf":
        return 0.0
    if provider == "openai-api":
        provider, _, name = name.partition("/")
    import genai_prices

    usage = genai_prices.Usage(
        input_tokens=tokens.prompt,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
        cache_write_1h_tokens=min(tokens.hour_cache_write, tokens.cache_write),
    )
    candidates = [(_PRICE_LISTS.get(provider, provider), name), (provider, name.rpartition("/")[2])]
    # The list lacks some undated Bedrock profile ids, whose models it has under their maker.
    if claude := re.search(r"anthropic\.(claude[\w-]+?)(-v\d.*)?$", name):
        candidates.append(("anthropic", claude[1]))
    for price_list, reference in candidates:
        with suppress(LookupError):
            return float(genai_prices.calc_price(usage, reference, provider_id=price_list).total_price)
    return None
