import pytest

from tests.examples.playing import play
from tests.examples.solutions import SOLUTIONS, migration
from tests.support.skills import ROOT

EXAMPLES = ROOT / "examples"
every_example = pytest.mark.parametrize("name", sorted(file.parent.name for file in EXAMPLES.glob("*/SKILL.md")))


@every_example
def test_lint_finds_nothing_but_the_small_size(cli, name):
    problems = cli("lint", EXAMPLES / name, "--json").json["problems"]
    assert [
        problem for problem in problems if "too small to reach a verdict at one epoch." not in problem["message"]
    ] == []


@pytest.mark.docker
@every_example
def test_a_correct_solution_passes_every_check(cli, model, tmp_path, name):
    failed = play(cli, model, EXAMPLES / name, tmp_path, SOLUTIONS[name])
    assert failed == {case: [] for case in SOLUTIONS[name]}


@pytest.mark.docker
@every_example
def test_doing_nothing_fails_a_check_in_every_case(cli, model, tmp_path, name):
    failed = play(cli, model, EXAMPLES / name, tmp_path, {})
    assert {case for case, checks in failed.items() if checks} == set(SOLUTIONS[name])


@pytest.mark.docker
def test_a_migration_that_drops_tests_fails_only_on_the_planted_bugs(cli, model, tmp_path):
    scripts = {"jest-jwt": migration("jest", jwt=True, keeps_refusals=False)}
    failed = play(cli, model, EXAMPLES / "migrate-integration-tests", tmp_path, scripts, "--case", "jest-jwt")
    assert failed == {
        "jest-jwt": ["The tests catch a forged token being accepted", "The tests catch an expired token being accepted"]
    }
