"""Validates against a suite's JSON Schema, without fetching anything and with a time limit on its patterns."""

from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from skill_eval_inspect.reading.patterns import find, valid_pattern
from skill_eval_inspect.text.quoting import quoted


def require_usable(schema: dict[str, Any]) -> None:
    try:
        _draft_of(schema).check_schema(schema, format_checker=None)
    except SchemaError as error:
        raise ValueError(f"is not a JSON Schema: at {error.json_path}, {error.message[:200]}") from None
    parts = list(_mappings(schema))
    for part in parts:
        reference = part.get("$ref")
        if isinstance(reference, str) and not reference.startswith("#") and not any("$id" in p for p in parts):
            raise ValueError(f'refers to {quoted(reference)}, which is never fetched. Copy it under "$defs"')
        if isinstance(part.get("pattern"), str):
            valid_pattern(part["pattern"])
        if isinstance(part.get("patternProperties"), dict):
            for pattern in part["patternProperties"]:
                valid_pattern(pattern)
            # jsonschema would run the patterns itself, with no time limit.
            if any("unevaluatedProperties" in other for other in parts):
                raise ValueError("mixes patternProperties with unevaluatedProperties. Use additionalProperties")


def violation(schema: dict[str, Any], value: object) -> str | None:
    """Why the value does not fit. Raises ValueError if the schema cannot decide, and TimeoutError."""
    keywords = {"pattern": _pattern, "patternProperties": _pattern_properties, "additionalProperties": _additional}
    timed = validators.extend(_draft_of(schema), keywords)  # type: ignore[no-untyped-call]
    try:
        error = best_match(timed(_without_drafts(schema), registry=Registry()).iter_errors(value))
    except Unresolvable as unresolved:
        raise ValueError(f"the schema refers to {quoted(unresolved.ref)}, which is not part of it") from None
    except RecursionError:
        raise ValueError("the schema refers to itself without end") from None
    return f"at {error.json_path}, {error.message[:300]}" if error else None


def _draft_of(schema: dict[str, Any]) -> Any:
    named = isinstance(schema.get("$schema"), str)
    return validators.validator_for(schema if named else {}, default=Draft202012Validator)


def _mappings(value: object) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _mappings(item)


def _without_drafts(value: Any) -> Any:
    """Removes `$schema`, at which jsonschema would switch to its own validator, which has no time limit."""
    if isinstance(value, dict):
        return {k: _without_drafts(v) for k, v in value.items() if not (k == "$schema" and isinstance(v, str))}
    return [_without_drafts(item) for item in value] if isinstance(value, list) else value


def _pattern(_: Any, pattern: str, value: object, __: object) -> Iterator[ValidationError]:
    if isinstance(value, str) and not find(pattern, value):
        yield ValidationError(f"{quoted(value)} does not match {quoted(pattern)}")


def _pattern_properties(validator: Any, schemas: dict[str, Any], value: object, _: object) -> Iterator[ValidationError]:
    for key, item in value.items() if isinstance(value, dict) else ():
        for pattern, schema in schemas.items():
            if find(pattern, key):
                yield from validator.descend(item, schema, path=key)


def _additional(validator: Any, schema: object, value: object, parent: dict[str, Any]) -> Iterator[ValidationError]:
    for key, item in value.items() if isinstance(value, dict) else ():
        if key in parent.get("properties", ()) or any(find(p, key) for p in parent.get("patternProperties", ())):
            continue
        if schema is False:
            yield ValidationError(f"the property {quoted(key)} is not allowed")
        else:
            yield from validator.descend(item, schema, path=key)
