import contextlib
import json
import re

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skill_eval_inspect.checks.kinds import CHECKS
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.lint import lint
from skill_eval_inspect.reading import bounds
from skill_eval_inspect.suite.dialects import names as dialects
from skill_eval_inspect.suite.loading import load_suite, load_triggers

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("evals.json", '{\n"evals": [1,]}', ":2: not valid JSON at column 13"),
        ("evals.json", '{\n// mine\n"evals": []}', "JSON has no comments"),
        ("evals.json", "```json\n[]\n```", "Remove the Markdown code fence"),
        ("evals.yaml", "name:\u00a0a\nevals: []", "no-break space"),
        ("evals.json", "", "the file is empty"),
        ("evals.json", '{"evals": []}', "holds no cases"),
        ("evals.json", b'[\n"caf\xe9"]', ":2: not UTF-8"),
        ("evals.json", '["\\ud800"]', "half of a surrogate pair"),
        ("evals.json", "[" * 100_000, "levels deep"),
        ("evals.json", "[" * 100 + "]" * 100, "levels deep"),
        ("evals.json", "1" * 5000, "number too long"),
        ("evals.json", " " * (bounds.DOCUMENT_BYTES + 1), "larger than 10 MB"),
        ("evals.json", json.dumps(["p"] * (bounds.CASES + 1)), "more than 5,000 cases"),
        ("evals.json", '[{"prompt": "p", "assertions": [{"regex": "((a{999}){999}){999}"}]}]', "repeats more than"),
        ("evals.yaml", "- " * 100_000, "levels deep"),
        ("evals.yaml", BOMB, "expands to more than 20 MB"),
        ("evals.yaml", "&a [*a]", "holds itself"),
        ("evals.yaml", "- !!python/name:os.getcwd ''", "not valid YAML"),
        ("evals.yaml", "- prompt: a\n\tname: b", ":2: not valid YAML"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else None,
)
def test_a_broken_or_oversized_file_is_refused_with_its_cause(author, name, content, said):
    refusal = author.write({f"evals/{name}": content}).refusal()
    assert refusal.startswith(f"notes/evals/{name}")
    assert said in refusal


CASE_KEYS = ["id", "name", "files", "setup", "expected", "must_not", "limits", "tools", "turns", "user", "mocks"]
CHECK_KEYS = sorted({field.alias or key for check in CHECKS.values() for key, field in check.model_fields.items()})
KEYS = [
    *CASE_KEYS,
    *CHECK_KEYS,
    *dialects.TRIGGER_SECTIONS,
    "evals",
    "prompt",
    "should_trigger",
    "from",
    "to",
    "content",
]
WORDS = st.sampled_from([*CHECKS, "", " ", ".", "..", "/", "**", "(", "~", "SKILL.md", "evals", "x" * 300]) | st.text()
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS) | WORDS, inner, max_size=3),
    max_leaves=6,
)


def mappings(keys, **fixed):
    return st.builds(
        dict.__or__, st.dictionaries(st.sampled_from(keys), VALUES, max_size=4), st.fixed_dictionaries(fixed)
    )


ASSERTIONS = st.lists(mappings(CHECK_KEYS, type=st.sampled_from(list(CHECKS))) | VALUES, max_size=2)
CASES = st.lists(mappings(CASE_KEYS, prompt=st.just("p"), assertions=ASSERTIONS), min_size=1, max_size=2)
SEEDED = settings(
    max_examples=80, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


def read_or_located(load, config, name):
    try:
        return load(config)
    except InputError as error:
        refusal = str(error)
    assert re.match(rf"notes/evals/{name}[:,]", refusal)
    return None


@pytest.mark.parametrize(("name", "dump"), [("evals.json", json.dumps), ("evals.yaml", yaml.safe_dump)])
@SEEDED
@given(value=VALUES | CASES)
def test_any_value_gives_a_suite_or_a_located_error(author, name, dump, value):
    file = author.write({f"evals/{name}": dump(value)}).folder / "evals" / name
    config = author.config(suite=file, triggers=file)
    if suite := read_or_located(load_suite, config, name):
        assert len({case.slug for case in suite.cases}) == len(json.loads(suite.model_dump_json())["cases"]) > 0
    if triggers := read_or_located(load_triggers, config, name):
        assert triggers.queries
    report = lint(config)
    assert json.dumps(report.document)
    assert suite or report.errors


@SEEDED
@given(text=st.lists(st.sampled_from([*"-:[]{}&*!|>#'\"\n\t ?%a1", "prompt: ", "name: ", "!!set ", "<<: ", "---\n"])))
def test_any_text_is_read_or_reported_as_a_suite_and_as_front_matter(author, text):
    author.write({"evals/evals.yaml": "".join(text), "SKILL.md": f"---\n{''.join(text)}\n---\nBody"})
    report = lint(author.config())
    assert report.suite.cases or report.errors
    assert all(problem.message.startswith("notes") for problem in report.problems)
    with contextlib.suppress(InputError):
        assert load_suite(author.folder).cases
