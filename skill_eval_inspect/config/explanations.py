"""Says what is wrong with one key of a config, and what to write in its place."""

import re
from typing import Any, get_args

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from skill_eval_inspect.config.settings import Settings
from skill_eval_inspect.text.quoting import quoted
from skill_eval_inspect.text.suggestions import nearest

_FLAG_ONLY = {
    "network|allow_network|network_mode|internet": "--allow-network",
    "allow_hosts?|allowed_hosts|hosts": "--allow-host",
    "allow_build": "--allow-build",
    "compose|compose_file|type|provider|local": "--sandbox",
}
_NEVER = ("privileged", "mounts", "volumes", "cap_add", "user", "env", "environment", "devices")
_FLAGS = ("epochs", "provider", "concurrency", "max_cost", "effort")


def explained(fault: ErrorDetails) -> str:
    *tables, key = map(str, fault["loc"] or ("skill_eval",))
    name, word = ".".join([*tables, key]), key.replace("-", "_").lower()
    if fault["type"] == "missing":
        return f"{name} is missing."
    if name == "sandbox" and isinstance(fault["input"], str):
        return "a config file cannot choose the sandbox. Pass --sandbox on the command line."
    if fault["type"] != "extra_forbidden":
        shapes = {"tuple_type": 'should be a list, such as ["a", "b"]', "model_type": "should be a table"}
        cause = shapes.get(
            fault["type"], fault["msg"].replace("Input should", "should").replace("String should", "should")
        )
        return f"{name} {cause}, not {quoted(fault['input'])}."
    if not tables and word in _FLAGS:
        return f"{name} is not a setting. Pass --{word.replace('_', '-')} on the command line."
    for words, flag in _FLAG_ONLY.items():
        if re.fullmatch(words, word) and tables in ([], ["sandbox"]):
            return f"{name} would loosen the sandbox, which no file may do. Pass {flag} on the command line."
    if word in _NEVER and tables == ["sandbox"]:
        return f"{name} would loosen the sandbox, which no file may do. Remove it."
    return f"unknown key {quoted(name)}. {_suggestion(tables, word)}"


def _suggestion(tables: list[str], word: str) -> str:
    model: Any = Settings
    for table in tables:
        model = model.model_fields[table].annotation if _is_model(model) else get_args(model)[1]
    elsewhere = [
        f"[skill_eval.{name}]"
        for name, spec in Settings.model_fields.items()
        if _is_model(section := spec.annotation) and word in getattr(section, "model_fields", ())
    ]
    if word in Settings.model_fields:
        elsewhere.append("[skill_eval]")
    if elsewhere and word not in model.model_fields:
        return f"It belongs under {elsewhere[0]}."
    meant = nearest(word, model.model_fields)
    return f"Did you mean {quoted(meant)}?" if meant else f"The keys here are {', '.join(model.model_fields)}."


def _is_model(annotation: object) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)
