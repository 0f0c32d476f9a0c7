import pytest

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
def visit(browser):
    """Opens a folder's report. The test fails if the page logs an error or asks for anything but itself."""
    faults, pages = [], []

    def open_report(folder, width=1200, **options):
        address = (folder / "report.html").as_uri()
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        page.set_default_timeout(10_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url.startswith((address, "data:")) or faults.append(request.url))
        page.goto(address)
        pages.append(page)
        return page

    yield open_report
    for page in pages:
        page.close()
    assert faults == []
