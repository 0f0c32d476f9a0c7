import threading
from contextlib import ExitStack

import pytest

from skill_eval_inspect.commands.review import ReviewServer
from skill_eval_inspect.results.locating import locate
from skill_eval_inspect.results.workspace import ResultsFolder
from tests.reports.chromium import EXECUTABLE, chromium


@pytest.fixture
def workspace(tmp_path):
    return ResultsFolder(tmp_path / "workspace")


@pytest.fixture
def iteration(workspace):
    return workspace.create()


@pytest.fixture(scope="module")
def browser():
    if EXECUTABLE is None:
        pytest.skip("Chromium is not on PATH")
    with chromium() as started:
        yield started


@pytest.fixture
def tabs(browser):
    """One browser profile, whose tabs share their storage."""
    with browser.new_context() as context:
        context.set_default_timeout(15_000)
        yield context


@pytest.fixture
def visit(tabs):
    """Opens a folder's report. The test fails if the page logs an error or asks for anything but itself."""
    faults = []

    def open_report(folder, width=1200, color_scheme=None):
        address = (folder / "report.html").as_uri()
        page = tabs.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=color_scheme)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url.startswith((address, "data:")) or faults.append(request.url))
        page.goto(address)
        return page

    yield open_report
    assert faults == []


@pytest.fixture
def serve():
    """Starts the server of `report --open` on an iteration's folder."""
    with ExitStack() as running:

        def start(folder):
            server = running.enter_context(ReviewServer(locate(folder, None, None)))
            threading.Thread(target=server.serve_forever, args=[0.02]).start()
            running.callback(server.shutdown)
            return server

        yield start
