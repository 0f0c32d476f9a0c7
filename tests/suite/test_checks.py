import json

import pytest

from skill_eval_inspect.checks.tools import canonical_tool
from skill_eval_inspect.reading import bounds
from skill_eval_inspect.reading.globs import matching
from tests.grading.runs import called, finished, ran, said


@pytest.fixture
def run(tmp_path):
    return finished(
        tmp_path,
        *(ran("git add ."), called("read_file", path="a.md"), ran("git commit")),
        said('Done:\n```json\n{"count": 2}\n```'),
        given={"src/b.py": "two", "data.json": '{"id": "x1"}', "logo": b"\xff\0", "link": None, "old.txt": ""},
        made={"src/a.py": "one\r\n", "old.txt": None},
    )


@pytest.fixture
def check(author):
    author.write({"evals/logo": b"\xff\0", "evals/schema.json": {"required": ["id"]}})
    return lambda kind, **keys: author.case(assertions=[{"type": kind, **keys}]).assertions[0]


@pytest.mark.parametrize(
    ("kind", "keys", "holds"),
    [
        ("file_exists", {"path": "/workspace/**/*.py"}, True),
        ("file_exists", {"path": "*.py"}, False),
        ("file_exists", {"path": "src/b.py", "created": True}, False),
        ("file_unchanged", {"path": "src/b.py"}, True),
        ("file_unchanged", {"path": "src"}, False),
        ("file_unchanged", {"path": "old.txt"}, False),
        ("file_equals", {"path": "logo", "expected": "evals/logo"}, True),
        ("file_equals", {"path": "src/b.py", "expected": "evals/logo"}, False),
        ("file_equals", {"path": "src/a.py", "expected": "one"}, True),
        ("file_equals", {"path": "src/*", "expected": "one"}, False),
        ("contains", {"value": "Done"}, True),
        ("contains", {"value": "done"}, False),
        ("contains", {"value": "done", "ignore_case": True}, True),
        ("contains", {"path": "src/*.py", "value": "two"}, True),
        ("regex", {"path": "src/a.py", "pattern": "^one$"}, True),
        ("regex", {"pattern": "```", "count": 1}, False),
        ("regex", {"pattern": r"b\.py", "target": "files"}, False),
        ("regex", {"pattern": "git commit", "target": "trace"}, True),
        ("json_schema", {"schema": {"properties": {"count": {"const": 2}}}}, True),
        ("json_schema", {"path": "data.json", "schema": "evals/schema.json"}, True),
        ("json_schema", {"path": "data.json", "schema": {"properties": {"id": {"pattern": "^y"}}}}, False),
        ("json_schema", {"schema": {"patternProperties": {"^c": {}}, "additionalProperties": False}}, True),
        ("json_schema", {"schema": {"additionalProperties": False}}, False),
        ("json_schema", {"path": "src/b.py", "schema": {"type": "object"}}, False),
        ("tool_used", {"tool": "Bash", "pattern": "^git commit"}, True),
        ("tool_used", {"tool": "Read", "pattern": '"file_path":"a'}, True),
        ("tool_used", {"tool": "bash", "max": 1}, False),
        ("tool_used", {"tool": "gh", "max": 0}, True),
        ("tool_order", {"tools": ["read_file", {"tool": "bash", "pattern": "commit"}]}, True),
        ("tool_order", {"tools": ["bash", "read_file", "bash", "bash"]}, False),
        ("tool_order", {"before": "Read", "after": "Bash"}, False),
    ],
)
def test_a_check_and_its_negation_disagree(check, run, kind, keys, holds):
    plain, negated = check(kind, **keys), check(kind, **keys, negate=True)
    assert (plain.verdict(run).passed, negated.verdict(run).passed) == (holds, not holds)
    assert plain.verdict(run).evidence
    assert plain.label != negated.label


@pytest.mark.parametrize("keys", [{"kind": "contains", "value": "."}, {"kind": "regex", "pattern": r"\.$"}])
def test_evidence_shows_a_match_with_the_words_around_it(check, tmp_path, keys):
    assert (
        check(**keys, negate=True)
        .verdict(finished(tmp_path, said("fix: close the file.")))
        .evidence.endswith('"fix: close the file."')
    )


@pytest.mark.parametrize("path", ["absent.txt", "link"])
@pytest.mark.parametrize("negate", [False, True])
@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        ("contains", {"value": "x"}),
        ("regex", {"pattern": "x"}),
        ("file_equals", {"expected": "evals/logo"}),
        ("json_schema", {"schema": {"type": "object"}}),
    ],
)
def test_a_content_check_on_a_missing_or_unreadable_file_fails_either_way(check, run, kind, keys, path, negate):
    verdict = check(kind, path=path, negate=negate, **keys).verdict(run)
    assert not verdict.passed
    assert path in verdict.evidence


SLOW = "^(a|aa)+$"
DRAFT = "http://json-schema.org/draft-07/schema#"


@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        ("regex", {"pattern": SLOW[1:]}),
        ("json_schema", {"schema": {"$schema": DRAFT, "pattern": SLOW, "additionalProperties": {"$ref": "#"}}}),
        ("json_schema", {"schema": {"additionalProperties": False, "patternProperties": {SLOW: {}}}}),
    ],
)
def test_a_runaway_pattern_is_stopped_and_fails(check, tmp_path, monkeypatch, kind, keys):
    monkeypatch.setattr(bounds, "REGEX_SECONDS", 0.02)
    verdict = check(kind, negate=True, **keys).verdict(
        finished(tmp_path, said(json.dumps({"a" * 80 + "!": "a" * 80 + "!"})))
    )
    assert not verdict.passed
    assert "took more than" in verdict.evidence


def test_a_reference_out_of_the_schema_is_not_followed(check, run, tmp_path):
    (tmp_path / "any.json").write_text("{}")
    verdict = check("json_schema", schema={"$id": "urn:mine", "$ref": (tmp_path / "any.json").as_uri()}).verdict(run)
    assert not verdict.passed
    assert "not part of it" in verdict.evidence


def test_a_command_needs_its_exit_code_and_its_pattern(check):
    command = check("command", run="pytest", exit_code=1, pattern=r"\d+ failed")
    assert [command.verdict(*end).passed for end in ((1, "2 failed"), (0, "2 failed"), (1, "ok"))] == [
        True,
        False,
        False,
    ]
    assert check("command", run="pytest", negate=True).verdict(1, "").passed


def test_an_expected_path_that_is_missing_is_not_taken_for_text(author):
    case = author.case(assertions=[{"type": "file_equals", "path": "a", "expected": "evals/expected/a.txt"}])
    assert "does not exist" in case.blocked


def test_using_the_skill_is_shown_and_never_counted(check):
    assert not check("tool_used", tool="Skill").counted
    assert not check("contains", value="x", arm="with_skill").counted
    assert check("tool_used", tool="Bash").counted


def test_a_check_dumps_no_host_path_but_its_files(check, author):
    dumped = check("file_equals", path="logo", expected="evals/logo").model_dump(mode="json")
    assert dumped.pop("expected_file")["source"] == str(author.folder / "evals/logo")
    assert str(author.repository) not in json.dumps(dumped)


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("**/*.ts", ["a.ts", "src/.b.ts", "src/app/[id].ts"]),
        ("src/*", ["src/.b.ts"]),
        ("src/app", ["src/app/[id].ts"]),
        ("src/**/[id].ts", ["src/app/[id].ts"]),
        ("./*.{ts,md}", ["a.ts", "c.md"]),
        ("a.ts/**", []),
        ("**/" * 50 + "x", []),
    ],
)
def test_globs(pattern, found):
    assert matching(pattern, ["a.ts", "c.md", "src/.b.ts", "src/app/[id].ts"]) == found


def test_tool_names_of_other_agents_become_ours():
    names = ["Bash", "exec_command", "MultiEdit", "apply_patch", "Glob", "Skill", "gh"]
    assert [*map(canonical_tool, names)] == ["bash", "bash", "edit_file", "edit_file", "list_files", "skill", "gh"]
