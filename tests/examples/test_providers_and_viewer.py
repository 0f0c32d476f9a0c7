"""The file-tree example in real containers, through each provider's SDK, and then in Inspect's viewer."""

import json
import signal
import socket

import pytest
from playwright.sync_api import expect

from skill_eval_inspect import load_suite
from tests.models.test_providers import AWS
from tests.reports.chromium import EXECUTABLE, chromium
from tests.support.scripted import bash, call, say, steps
from tests.support.skills import ROOT, spawn, wait_until

pytestmark = pytest.mark.docker

EXAMPLE = ROOT / "examples/scaffold-app"


def follow_solutions(model):
    """Has the scripted agent do what each case's solution does, after a question where the case has a user."""
    agents = {}
    for case in load_suite(EXAMPLE).cases:
        question = [say("Which name, port and storage do you want?")] if case.turns or case.user else []
        writes = [call("write_file", path=file.to, content=file.source.read_text()) for file in case.solution.files]
        agents[case.prompt] = steps(*question, *writes, *map(bash, case.solution.commands))
    model.agent = lambda request: next(agent for prompt, agent in agents.items() if prompt in request.text)(request)
    model.user = lambda request: say(json.dumps({"agent_is_waiting": request.text.endswith("?"), "message": "Any."}))


@pytest.mark.parametrize("provider", ["anthropic", "openai", "bedrock"])
def test_validate_through_each_sdk(cli, model, monkeypatch, tmp_path, provider):
    for name, value in (AWS | {"OPENAI_API_KEY": "key"}).items():
        monkeypatch.setenv(name, value)
    follow_solutions(model)
    result = cli("validate", EXAMPLE, "--epochs", 1, "--provider", provider, "--workspace", tmp_path, "--json").json
    assert [counts["graded"] for counts in result["counts"].values()] == [3, 3]
    assert all(e["passed"] for run in result["runs"] for e in run["expectations"] if e["by"] == "check")


@pytest.mark.browser
@pytest.mark.skipif(EXECUTABLE is None, reason="Chromium is not on PATH")
def test_view_shows_transcripts_and_scores(cli, model, tmp_path):
    follow_solutions(model)
    cli("run", EXAMPLE, "--case", "fully-specified", "--workspace", tmp_path / "results")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def serving():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with spawn("view", tmp_path / "results", "--port", port) as viewer, chromium() as browser:
        try:
            wait_until(serving)
            page = browser.new_page()
            page.goto(f"http://127.0.0.1:{port}")
            page.get_by_text("eval-3-fully-specified").first.click()
            expect(page.get_by_text("pass_rate").first).to_be_visible(timeout=30_000)
            page.get_by_role("gridcell").get_by_text("with_skill", exact=True).first.click()
            expect(page.get_by_text("package.json").first).to_be_visible(timeout=30_000)
        finally:
            viewer.send_signal(signal.SIGINT)
            viewer.communicate()
