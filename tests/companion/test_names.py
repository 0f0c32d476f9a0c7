"""The skill tells an agent what to type, so every name in it has to exist."""

import json
import re
import shlex
import tomllib

import pytest

from skill_eval_inspect.authoring.editor_schemas import suite_schema
from skill_eval_inspect.checks.kinds import CHECKS
from skill_eval_inspect.cli import application
from skill_eval_inspect.config.settings import Settings
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.records.ids import WITH_SKILL, WITHOUT_SKILL
from tests.support.skills import ROOT, skill_text, write

PLUGIN = ROOT / "skill"
PAGES = [PLUGIN / "README.md", *sorted(PLUGIN.glob("skills/**/*.md"))]
FENCE = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
ARMS = (WITH_SKILL, WITHOUT_SKILL)
KEY = re.compile(r"[a-z][a-z0-9_]*(?:(?:\[\])?\.[a-z][a-z0-9_]*)*")


def blocks(text, language):
    return [body for kind, body in FENCE.findall(text) if kind == language]


def flags_by_command():
    app = application()
    commands = [name for name in app if not name.startswith("-")]
    collections = {c: app[c].assemble_argument_collection(default_parameter=app.default_parameter) for c in commands}
    return {command: {name for flag in flags for name in flag.names} for command, flags in collections.items()}


def key_paths(schema, node=None, prefix=""):
    """Such as `runs[].status`. A mapping whose keys are free is taken to be by arm."""
    node = schema if node is None else node
    if not isinstance(node, dict):
        return
    if "$ref" in node:
        yield from key_paths(schema, schema["$defs"][node["$ref"].rpartition("/")[2]], prefix)
    for option in node.get("anyOf", ()):
        yield from key_paths(schema, option, prefix)
    if "items" in node:
        yield from key_paths(schema, node["items"], f"{prefix}[]")
    mapped = dict.fromkeys(node.get("propertyNames", {}).get("enum", ARMS), node.get("additionalProperties"))
    for key, inner in (mapped | node.get("properties", {})).items():
        if inner:
            yield (path := f"{prefix}.{key}".lstrip("."))
            yield from key_paths(schema, inner, path)


def known_keys():
    written = {*key_paths(suite_schema()), *key_paths(Settings.model_json_schema())}
    return {
        *CHECKS,
        *written,
        *(path.rpartition(".")[2] for path in written),
        *key_paths(Benchmark.model_json_schema()),
    }


def unknown_names(text):
    flags, keys = flags_by_command(), known_keys()
    spans = re.findall(r"`([^`]+)`", FENCE.sub("", text)) + "".join(blocks(text, "sh")).splitlines()
    unknown = []
    for span in spans:
        program, *words = shlex.split(span)
        if program == "skill-eval" and words:
            allowed = flags.get(words[0])
            unknown += (
                [word for word in words if word.startswith("-") and word not in allowed] if allowed else words[:1]
            )
        elif program.startswith("-") and program not in set().union(*flags.values()):
            unknown.append(program)
        elif KEY.fullmatch(span) and span not in keys and span not in flags:
            unknown.append(span)
    return unknown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_flag_and_key_exists(page):
    assert unknown_names(page.read_text()) == []


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Run `skill-eval measure SKILL`.", "measure"),
        ("Run `skill-eval lint SKILL --record`.", "--record"),
        ("```sh\nskill-eval validate --quick\n```", "--quick"),
        ("Add `--cheap 3`.", "--cheap"),
        ("Set `limits.minutes`.", "limits.minutes"),
        ("Give it `must_never`.", "must_never"),
        ("Read `runs[].lift`.", "runs[].lift"),
    ],
)
def test_a_name_that_does_not_exist_is_caught(text, name):
    assert unknown_names(text) == [name]


def test_the_config_that_it_teaches_is_valid():
    (snippet,) = [block for page in PAGES for block in blocks(page.read_text(), "toml")]
    assert Settings.model_validate(tomllib.loads(snippet)["skill_eval"]).gates.min_lift == 0.1


def test_the_suite_and_queries_that_it_teaches_pass_lint(cli, tmp_path):
    suite, queries = [block for page in PAGES for block in blocks(page.read_text(), "json")]
    files = {"evals/evals.json": suite, "evals/trigger-eval.json": queries, "evals/files/duplicates.csv": "a\na\n"}
    read = cli("lint", write(tmp_path / "signer", files | {"SKILL.md": skill_text()}), "--json").json
    assert (len(read["cases"]), len(read["triggers"])) == (1, 2)
    assert [problem for problem in read["problems"] if "too small" not in problem["message"]] == []


def test_the_made_up_benchmark_has_only_real_keys():
    def paths(value, prefix=""):
        for key, inner in value.items() if isinstance(value, dict) else ():
            yield prefix + key
            yield from paths(inner, f"{prefix}{key}.")

    made_up = json.loads((PLUGIN / "evals/files/made-up-benchmark.json").read_text())
    assert set(paths(made_up)) - set(key_paths(Benchmark.model_json_schema())) == set()
