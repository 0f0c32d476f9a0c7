"""The file-tree example in real containers, through each provider's SDK, and then in Inspect's viewer."""

import signal
import socket

import pytest
from playwright.sync_api import expect
from tests.running.test_providers import AWS

from tests.examples.playing import direct
from tests.examples.solutions import SOLUTIONS
from tests.reports.chromium import EXECUTABLE, chromium
from tests.support.skills import ROOT, spawn, wait_until

pytestmark = pytest.mark.docker

EXAMPLE = ROOT / "examples/scaffold-app"


@pytest.mark.parametrize("provider", ["anthropic", "openai", "bedrock"])
def test_validate_through_each_sdk(cli, model, monkeypatch, tmp_path, provider):
    for name, value in (AWS | {"OPENAI_API_KEY": "key"}).items():
        monkeypatch.setenv(name, value)
    direct(model, EXAMPLE, SOLUTIONS["scaffold-app"])
    result = cli("validate", EXAMPLE, "--epochs", 3, "--provider", provider, "--workspace", tmp_path, "--json").json
    assert [counts["graded"] for counts in result["counts"].values()] == [9, 9]
    assert all(e["passed"] for run in result["runs"] for e in run["expectations"] if e["by"] == "check")


@pytest.mark.browser
@pytest.mark.skipif(EXECUTABLE is None, reason="Chromium is not on PATH")
def test_view_shows_transcripts_and_scores(cli, model, tmp_path):
    direct(model, EXAMPLE, SOLUTIONS["scaffold-app"])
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
