"""Records a validation in the suite's own file, leaving every other byte as its author wrote it."""

from datetime import date
from typing import Any

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading import json_syntax
from skill_eval_inspect.reading.documents import syntax_of
from skill_eval_inspect.reading.syntax import SyntaxFault
from skill_eval_inspect.suite.kinds import kind_of

_KEYS = "last_validated and baseline_score"


def stamp(text: str, suffix: str, last_validated: date, baseline_score: float) -> str:
    """The text of a JSON or YAML suite with the two top-level keys set or added."""
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    text, syntax = text.removeprefix(mark), syntax_of(suffix)
    day, score = last_validated.isoformat(), round(baseline_score, 4)
    try:
        before = syntax.parse(text)
        if not isinstance(before, dict) or not before or kind_of(before) == "case":
            raise InputError(f'The suite has no place for {_KEYS}. Put its cases in a list under "evals".')
        with_value = _in_json if syntax is json_syntax else _in_yaml
        for key, spelling in (("baseline_score", str(score)), ("last_validated", f'"{day}"')):
            text = with_value(text, key, spelling)
        if repr(sorted(syntax.parse(text).items(), key=str)) == repr(
            sorted((before | {"last_validated": day, "baseline_score": score}).items(), key=str)
        ):
            return mark + text
    except SyntaxFault as fault:
        raise InputError(f"The suite cannot take {_KEYS}: on line {fault.line}, {fault}") from None
    raise InputError(f"The suite cannot take {_KEYS} without other changes. Add the two keys by hand, once.")


def _in_json(text: str, key: str, spelling: str) -> str:
    opening = json_syntax.root(text)[0]
    members = list(json_syntax.spans(text, opening))
    for name, _, start, end in reversed(members):
        if name == key:
            return text[:start] + spelling + text[end:]
    # Above the cases, where a reader sees it.
    at = next((at for _, at, start, _ in members if text[start] in "[{"), members[0][1])
    return f'{text[:at]}"{key}": {spelling},{text[opening + 1 : members[0][1]] or " "}{text[at:]}'


def _in_yaml(text: str, key: str, spelling: str) -> str:
    import yaml

    if span := syntax_of(".yaml").value_span(text, key):
        return text[: span[0]] + ("" if text[span[0] - 1].isspace() else " ") + spelling + text[span[1] :]
    root: Any = yaml.compose(text, yaml.SafeLoader)
    first = root.value[0][0].start_mark
    if root.flow_style:
        return f'{text[: first.index]}"{key}": {spelling}, {text[first.index :]}'
    newline = "\r\n" if "\r\n" in text else "\n"
    return f"{text[: first.index]}{key}: {spelling}{newline}{' ' * first.column}{text[first.index :]}"
