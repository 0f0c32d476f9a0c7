import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from skill_eval_inspect.authoring.editor_schemas import SCHEMAS, config_schema, suite_schema

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", SCHEMAS)
def test_the_published_schemas_match_the_models(name):
    published = json.loads((ROOT / "schemas" / name).read_text())
    assert published == SCHEMAS[name](), "run: python -m skill_eval_inspect.authoring.editor_schemas schemas"
    Draft202012Validator.check_schema(published)


def test_the_manuals_first_suite_fits_the_schema_and_loads(author):
    text = re.search(r"```json\n(.*?)```", (ROOT / "docs/suites.md").read_text(), re.DOTALL)[1]
    Draft202012Validator(suite_schema()).validate(json.loads(text))
    author.write({"evals/evals.json": text, "evals/files/app/a.py": "", "evals/hidden/check.py": ""})
    assert author.suite().problems == ()


def test_the_schemas_catch_slips():
    suite, config = Draft202012Validator(suite_schema()), Draft202012Validator(config_schema())
    assert not suite.is_valid({"evals": [{"prompt": "p", "assertions": [{"type": "contains", "valeu": "x"}]}]})
    assert config.is_valid({"skill_eval": {"limits": {"turns": 3}}})
    assert not config.is_valid({"skill_eval": {"limits": {"turn": 3}}})
