"""Tells a suite, trigger queries and results apart by the keys that a document has."""

from typing import Literal

from skill_eval_inspect.reading.documents import snake_case
from skill_eval_inspect.suite.dialects import names as dialects

Kind = Literal["cases", "case", "triggers", "results", "other"]


def kind_of(value: object) -> Kind:
    keys = keys_of(value)
    if keys & {*dialects.PROMPT} and not keys & {*dialects.CASE_LISTS}:
        return "results" if keys & {"passed", "pass", "trigger_rate"} else "case"
    lists = [value] if isinstance(value, list) else list(value.values()) if isinstance(value, dict) else []
    entries = [keys_of(item) for items in lists if isinstance(items, list) for item in items]
    prompted = [entry for entry in entries if entry & {*dialects.PROMPT}]
    if (keys - {"runs"}).union(*entries) & {*dialects.RESULT_KEYS} - {"runs"}:
        return "results"
    graded = {*dialects.ASSERTIONS, *dialects.EXPECTED, *dialects.NEGATIVE_ASSERTIONS}
    if prompted and all(entry & {*dialects.SHOULD_TRIGGER} and not entry & graded for entry in prompted):
        return "triggers"
    if prompted or keys & {*dialects.CASE_LISTS}:
        return "cases"
    if keys & {*dialects.TRIGGER_SECTIONS, "should_trigger", *dialects.NEGATIVE_QUERIES}:
        return "triggers"
    return "case" if "assertions" in keys else "other"


def keys_of(value: object) -> set[str]:
    return {snake_case(key) for key in value} if isinstance(value, dict) else set()


def has_trigger_section(value: object) -> bool:
    return isinstance(value, dict) and any(snake_case(key) in dialects.TRIGGER_SECTIONS and value[key] for key in value)


def expects_activation(value: object) -> bool:
    """Whether a suite's `scenarios` say when the skill should load, so that they can serve as trigger queries."""
    scenarios = value.get("scenarios") if isinstance(value, dict) else None
    return isinstance(scenarios, list) and any("expect_activation" in keys_of(scenario) for scenario in scenarios)
