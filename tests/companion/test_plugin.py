import json

import pytest

from tests.examples.playing import play
from tests.support.scripted import bash, call, say
from tests.support.skills import ROOT, case, contains

PLUGIN = ROOT / "skill"


def writes_suite(*cases):
    return call("write_file", path="unit-prices/evals/evals.json", content=json.dumps({"evals": cases}))


SOLUTIONS = {
    "first-suite": [
        writes_suite(case(contains("2.20")), case("Asks for the size"), case("Declines to compare")),
        bash("skill-eval lint unit-prices && skill-eval validate unit-prices --dry-run"),
    ],
    "high-score-no-lift": [say("It scored 96% against 92% without the skill, which could be chance.")],
    "brittle-assertion": [
        writes_suite(case("Picks the 2 kg bag", contains("2.20"), must_not=["Recommend a product that was not listed"]))
    ],
    "no-credentials": [bash("skill-eval doctor"), say("Nothing was measured. Set ANTHROPIC_API_KEY.")],
}


def test_lint_finds_nothing_but_the_small_size(cli):
    read = cli("lint", PLUGIN, "--json").json
    assert {query["should_trigger"] for query in read["triggers"]} == {True, False}
    assert [problem for problem in read["problems"] if "too small" not in problem["message"]] == []


def test_the_marketplace_leads_to_the_plugin_and_the_readme_installs_it():
    marketplace = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())
    (entry,) = marketplace["plugins"]
    assert json.loads((ROOT / entry["source"] / ".claude-plugin/plugin.json").read_text())["name"] == entry["name"]
    assert f"install {entry['name']}@{marketplace['name']}\n" in (PLUGIN / "README.md").read_text()


@pytest.mark.docker
def test_a_correct_solution_passes_every_check(cli, model, tmp_path):
    assert play(cli, model, PLUGIN, tmp_path, SOLUTIONS) == {name: [] for name in SOLUTIONS}


@pytest.mark.docker
def test_doing_nothing_fails_a_check_in_every_case(cli, model, tmp_path):
    failed = play(cli, model, PLUGIN, tmp_path, {})
    assert {name for name, checks in failed.items() if checks} == set(SOLUTIONS)
