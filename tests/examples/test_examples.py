import shutil

import pytest

from tests.support.skills import ROOT

EXAMPLES = ROOT / "examples"
FOLDERS = [*sorted(file.parents[1] for file in EXAMPLES.glob("*/evals/.gitignore")), ROOT / "skill"]
every_example = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


def copy_of(folder, tmp_path):
    """As someone who took the folder would have it."""
    return shutil.copytree(folder, tmp_path / folder.name, ignore=shutil.ignore_patterns("workspace"))


@every_example
def test_lint_finds_nothing_but_the_small_size(cli, folder):
    problems = cli("lint", folder, "--json").json["problems"]
    assert [problem for problem in problems if "too small" not in problem["message"]] == []


@pytest.mark.docker
@every_example
def test_every_case_has_a_solution_and_passes_audit(cli, tmp_path, folder):
    report = cli("audit", copy_of(folder, tmp_path), "--no-model", "--json", code=None).json
    assert (report["findings"], report["solutions"], report["complete"]) == ([], report["cases"], True)


@pytest.mark.docker
def test_a_migration_that_drops_tests_fails_only_on_the_planted_bugs(cli, tmp_path):
    skill = copy_of(EXAMPLES / "migrate-integration-tests", tmp_path)
    tests = skill / "evals/solutions/jwt/orders.test.mjs"
    tests.write_text("\n".join(line for line in tests.read_text().split("\n") if ' token", ' not in line))
    findings = cli("audit", skill, "--no-model", "--case", "jest-jwt", "--json", code=1).json["findings"]
    assert [finding["message"].split('"')[1] for finding in findings] == [
        "The tests catch a forged token being accepted",
        "The tests catch an expired token being accepted",
    ]
