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


class Tokens(NamedTuple):
    input: int
    """Neither read from the prompt cache nor written to it."""
    output: int
    cache_read: int = 0
    cache_write: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write


@dataclass(frozen=True)
class Prices:
    configured: Mapping[str, Price]

    def cost(self, model: str, tokens: Tokens) -> float | None:
        """In dollars, by the config's price if it has one. None for an unknown model."""
        price = next(
            filter(None, map(self.configured.get, (model, model.partition("/")[2], model.split("/")[-1]))), None
        )
        if price is None:
            return listed_cost(model, tokens)
        cache = (price.input if rate is None else rate for rate in (price.cache_read, price.cache_write))
        return sum(count * rate for count, rate in zip(tokens, (price.input, price.output, *cache), strict=True)) / 1e6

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
        total = Tokens(prompt - read - written, output, read, written)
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
        """An unknown price is one warning, or a refusal where there is a budget to keep."""
        for model in dict.fromkeys(models):
            if not self.knows(model):
                fix = f'Add "{model}" = {{ input = ..., output = ... }} under [skill_eval.pricing].'
                if cap is not None:
                    raise InputError(f"--max-cost needs the price of {model}, which is unknown. {fix}")
                warn(f"The price of {model} is unknown, so its cost is null. {fix}")


def listed_cost(model: str, tokens: Tokens) -> float | None:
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
    )
    candidates = [(_PRICE_LISTS.get(provider, provider), name), (provider, name.rpartition("/")[2])]
    # The list lacks some undated Bedrock profile ids, whose models it has under their maker.
    if claude := re.search(r"anthropic\.(claude[\w-]+?)(-v\d.*)?$", name):
        candidates.append(("anthropic", claude[1]))
    for price_list, reference in candidates:
        with suppress(LookupError):
            return float(genai_prices.calc_price(usage, reference, provider_id=price_list).total_price)
    return None
