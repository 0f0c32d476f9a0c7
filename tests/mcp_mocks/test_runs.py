"""Mocked servers in whole runs, from a suite in our own format."""

import shutil

from tests.support.scripted import call, say, steps
from tests.support.skills import FILE_TOOLS, case, contains, latest

FOLDER = ("--sandbox", "folder", "--json")


def test_both_arms_get_the_server_and_a_broken_expectation_scores_zero(cli, model, make_skill):
    mock = "---\nexpect:\n  quantity: number\n---\nReserved {{input.quantity}}."
    files = {"evals/mocks/shop/reserve.md": mock, "evals/strict/shop/reserve.md": mock.replace("number", "4")}
    asked = {"type": "regex", "target": "mock_calls", "pattern": 'reserve.*"quantity":3.*Reserved 3'}
    cases = case(asked, contains("done")), case(contains("oops", negate=True), "Is polite", mcp_mocks="evals/strict")
    model.agent = steps(call("mcp__shop__reserve", quantity=3))
    runs = cli("validate", make_skill(*cases, config=FILE_TOOLS, files=files), "--epochs", 1, *FOLDER).json["runs"]
    assert sorted((run["eval_id"], run["result"]["pass_rate"]) for run in runs) == [(1, 1), (1, 1), (2, 0), (2, 0)]
    assert "quantity must be 4, and is 3" in runs[-1]["expectations"][0]["evidence"]


def test_a_runs_recordings_answer_the_next_run(cli, model, make_skill):
    def reply(request):
        if request.system.startswith("You play the MCP server"):
            return say(answers.pop())
        return steps(call("mcp__shop__stock", sku="A-1"))(request)

    answers, model.agent = ["7 in stock"], reply
    files = {"evals/mocks/shop/stock.md": "---\ntype: agent\n---\nYou know the stock."}
    skill = make_skill(case(contains("7 in stock", target="mock_calls")), config=FILE_TOOLS, files=files)
    cli("iterate", skill, "--min-pass-rate", 1, *FOLDER)
    [recordings] = latest(skill).glob("*/*/*/mock-recordings")
    shutil.copytree(recordings, skill / "evals/mocks/.replay")
    assert cli("iterate", skill, *FOLDER).json["runs"][0]["result"]["pass_rate"] == 1
