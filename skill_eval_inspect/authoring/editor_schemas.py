"""JSON Schemas of the suite and the config, for editors. `python -m` this module with a folder to write them."""

import json
import sys
from pathlib import Path
from typing import Any

from pydantic import BaseModel, create_model
from pydantic.json_schema import models_json_schema

from skill_eval_inspect.checks.assertions import Claim
from skill_eval_inspect.checks.kinds import CHECKS
from skill_eval_inspect.config.settings import Settings
from skill_eval_inspect.suite.cases import Case
from skill_eval_inspect.suite.dialects.agent_keys import EXECUTABLE, VARIABLE

_DRAFT = "https://json-schema.org/draft/2020-12/schema"
_TEXT = {"type": "string"}
_FOUND_BY_LOADING = (
    "fixtures",
    "folders",
    "inline_files",
    "mcp_servers",
    "read_from",
    "history",
    "blocked",
    "place",
    "origin",
)


def config_schema() -> dict[str, Any]:
    file = create_model("skill-eval.toml", skill_eval=(Settings, ...))
    return {"$schema": _DRAFT, **file.model_json_schema()}


def suite_schema() -> dict[str, Any]:
    """Our own dialect: the models, with the parts that are written one way and held another put back."""
    kinds: list[type[BaseModel]] = [Claim, *CHECKS.values()]
    every: list[type[BaseModel]] = [Case, *kinds]
    models = models_json_schema([(model, "validation") for model in every])[1]["$defs"]
    del models["Assertion"]
    for check in CHECKS.values():
        models[check.__name__]["required"].append("type")
    for name in ("Claim", "MockReply", "SimulatedUser", *(check.__name__ for check in CHECKS.values())):
        models[name]["additionalProperties"] = False
    entry = {"type": "object", "properties": {"from": _TEXT, "to": _TEXT}, "required": ["from"]}
    models["Fixture"] = {"description": "A file, folder or glob to copy.", "anyOf": [_TEXT, entry]}
    models["CallPattern"] = {"anyOf": [_TEXT, models["CallPattern"]]}
    models["JsonSchema"]["properties"]["schema"] = {"type": ["object", "string"]}
    assertions = {
        "type": "array",
        "items": {"anyOf": [_TEXT, *({"$ref": f"#/$defs/{kind.__name__}"} for kind in kinds)]},
    }
    case = models["Case"]["properties"]
    case |= {"files": case["fixtures"], "assertions": assertions, "must_not": assertions}
    case["solution"]["anyOf"] += [_TEXT, {"type": "array", "items": _TEXT}]
    case["env"]["propertyNames"] = {"pattern": f"^{VARIABLE}$"}
    case |= {"history_file": _TEXT, "mcp_mocks": _TEXT}
    for name in ("History", "PastMessage", "PastCall", "MockServer", "MockTool", "Recording"):
        del models[name]
    models["Claim"]["properties"].pop("reference", None)
    case["user"]["anyOf"].append(_TEXT)
    case["mocks"]["propertyNames"] = {"pattern": f"^{EXECUTABLE}$"}
    for key in _FOUND_BY_LOADING:
        del case[key]
    models["Case"]["required"] = ["prompt"]
    return {
        "$schema": _DRAFT,
        "title": "skill-eval suite",
        "type": "object",
        "properties": {
            "skill_name": _TEXT,
            "evals": {"type": "array", "items": {"$ref": "#/$defs/Case"}, "minItems": 1},
            "global_assertions": assertions,
            "baseline_score": {"type": ["number", "null"], "minimum": 0, "maximum": 1},
            "last_validated": {"type": ["string", "null"], "format": "date"},
        },
        "required": ["evals"],
        "$defs": models,
    }


SCHEMAS = {"suite.schema.json": suite_schema, "config.schema.json": config_schema}

if __name__ == "__main__":
    for file_name, build in SCHEMAS.items():
        Path(sys.argv[1], file_name).write_text(json.dumps(build(), indent=2) + "\n", encoding="utf-8")
