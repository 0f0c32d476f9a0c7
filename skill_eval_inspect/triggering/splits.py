"""Which queries tuning may learn from, and which judge it."""

from collections.abc import Sequence

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import Frozen, fingerprint
from skill_eval_inspect.records.triggers import Split
from skill_eval_inspect.suite.cases import Query, Triggers
from skill_eval_inspect.text.quoting import located

TUNE_SHARE = 0.6
THIRD_SPLIT_FROM = 40
LEAST_OF_EACH_KIND = 2


class SplitQuery(Frozen):
    prompt: str
    should_trigger: bool
    split: Split


def split(queries: Sequence[Query]) -> list[SplitQuery]:
    """The file's own splits, else 60/40 within each kind. A hash orders them, so the file's order does not matter."""
    given = {query.prompt: query.split for query in queries if query.split}
    tuned = _share([query for query in queries if query.prompt not in given], TUNE_SHARE)
    return [
        SplitQuery(
            prompt=query.prompt,
            should_trigger=query.should_trigger,
            split=given.get(query.prompt) or ("tune" if query.prompt in tuned else "holdout"),
        )
        for query in queries
    ]


def split_for_tuning(triggers: Triggers) -> list[SplitQuery]:
    """In a large set, half of the holdout is kept back for the final figure."""
    queries = split(triggers.queries)
    for name in ("tune", "holdout"):
        for kind in (True, False):
            if len({q.prompt for q in queries if q.split == name and q.should_trigger is kind}) < LEAST_OF_EACH_KIND:
                raise InputError(
                    f"{located(triggers.source)}: too few queries to tune on. The tune and holdout splits each need "
                    f"{LEAST_OF_EACH_KIND} that should fire and {LEAST_OF_EACH_KIND} that should not. Write about "
                    "20, or draft them with `skill-eval trigger --generate`."
                )
    if len(queries) < THIRD_SPLIT_FROM:
        return queries
    reserved = _share([query for query in queries if query.split == "holdout"], 0.5)
    return [query.model_copy(update={"split": "test"}) if query.prompt in reserved else query for query in queries]


def _share(queries: Sequence[Query | SplitQuery], share: float) -> set[str]:
    chosen: set[str] = set()
    for kind in (True, False):
        prompts = sorted({query.prompt for query in queries if query.should_trigger is kind}, key=fingerprint)
        chosen.update(prompts[: round(len(prompts) * share)])
    return chosen
