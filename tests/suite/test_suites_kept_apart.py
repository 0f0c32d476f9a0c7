import shutil

import pytest

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.suite.loading import load_config, load_suite, load_triggers

SCENARIOS = """
scenarios:
  - name: Mend the build
    prompt: It fails.
    setup:
      copy_test_files: true
      files:
        - {path: src/new.cs, content: "class A {}"}
        - {path: Lib.cs, source: ../tests/shared/lib.cs}
      commands: [dotnet build]
    assertions:
      - {type: output_contains, value: Fixed}
      - {type: output_not_matches, pattern: "can.?not"}
      - {type: file_not_contains, path: "*.cs", value: TODO}
      - {type: exit_success}
    rubric: [Names the cause]
    expect_tools: [bash]
    reject_tools: [create_file]
    expect_activation: false
    timeout: 120
"""


def test_a_scenario_gets_its_files_commands_checks_and_time_limit(author):
    author.write(
        {"../tests/kit/notes/eval.yaml": SCENARIOS, "../tests/kit/notes/a/App.cs": "", "../tests/shared/lib.cs": ""}
    )
    suite = author.write({"../skill-eval.toml": 'suite = "tests/*/{name}/eval.yaml"'}).suite()
    (case,) = suite.cases
    assert ([file.to for file in case.fixtures], case.inline_files) == (["a/App.cs", "Lib.cs"], ("src/new.cs",))
    assert (case.setup[-1], case.limits.seconds, suite.problems) == ("dotnet build", 120, ())
    assert case.assertions[0].ignore_case
    assert [(check.label, check.counted) for check in case.assertions] == [
        ('The answer contains "Fixed"', True),
        ("The answer does not match /(?i)can.?not/", True),
        ('*.cs does not contain "TODO"', True),
        ("The agent gives an answer", True),
        ("Names the cause", True),
        ("Calls bash", True),
        ("Does not call write_file", True),
        ("Does not call skill", False),
    ]


@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.parametrize("pattern", ["testing/{name}/evals/evals.json", "../testing/{name}/evals"])
def test_a_shared_config_finds_each_skills_suite_from_any_folder(author, monkeypatch, tmp_path, pattern, in_git):
    author.write({"../skill-eval.toml": f'suite = "{pattern}"', "../bare/SKILL.md": "Bare."})
    author.write({"../testing/notes/evals/evals.json": [{"id": "apart", "prompt": "p"}]})
    if not in_git:
        shutil.rmtree(author.repository / ".git")
    monkeypatch.chdir(tmp_path)
    assert author.suite().cases[0].id == "apart"
    with pytest.raises(InputError, match=r"no eval suite found at .*testing/bare/evals"):
        load_suite(author.repository / "bare")


def test_queries_are_found_beside_a_suite_that_is_kept_apart(author):
    author.write(
        {"../skill-eval.toml": 'suite = "testing/{name}/evals/evals.json"', "../testing/notes/evals/evals.json": "[]"}
    )
    author.write({"../testing/notes/trigger-eval.json": [{"query": "Q", "should_trigger": True}]})
    assert load_triggers(author.config()).queries[0].prompt == "Q"


def test_a_pattern_that_fits_two_suites_is_refused(author):
    author.write({"../skill-eval.toml": 'suite = "*/{name}.json"', "../a/notes.json": "[]", "../b/notes.json": "[]"})
    with pytest.raises(InputError, match=r"could mean a/notes\.json or b/notes\.json"):
        load_config("notes")


def test_a_config_above_the_skill_counts_only_if_it_is_shared(author, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert author.write({"../skill-eval.toml": "limits.turns = 7"}).config().source is None


def test_init_writes_the_suite_where_a_shared_config_looks_and_never_into_a_wildcard(author):
    author.write({"../skill-eval.toml": '[skill_eval]\nsuite = "tests/*/{name}/evals.json"\n'})
    assert "many places" in author.run("init", "notes").stderr
    author.write({"../skill-eval.toml": '[skill_eval]\nsuite = "testing/{name}/evals.json"\n'})
    author.run("init", "notes")
    assert author.suite().source == author.repository / "testing/notes/evals.json"
