"""Times the reports and the archive on an invented iteration of 1,200 runs.

From the repository's root: python -m benchmarks.report [FOLDER_TO_KEEP_THE_PAGE_IN]
"""

import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from skill_eval_inspect.results.archive import opened, rotate
from skill_eval_inspect.results.workspace import ResultsFolder
from tests.reports.builder import Run, build, call
from tests.reports.chromium import EXECUTABLE, chromium

CASES, EPOCHS, ASSERTIONS, STEPS, REPEATS = 200, 3, 5, 10, 3
WORDS = ["router", "build", "the", "config", "`test`", "passes", "with", "**module**", "import", "a", "server", "and"]
PUBLISH = """
import sys, pathlib
from skill_eval_inspect.commands.publish import publish
from skill_eval_inspect.results.iteration import Iteration
publish(Iteration(pathlib.Path(sys.argv[1])))
"""
chance = random.Random(0)


def prose(lines: int) -> str:
    return "".join(f"- {' '.join(chance.choices(WORDS, k=10))}\n" for _ in range(lines))


def run(skill: float, fixture: str) -> Run:
    """No two are alike, so the page gains nothing from keeping each content once."""
    return Run(
        marks="".join("P" if chance.random() < skill else "F" for _ in range(ASSERTIONS)),
        answer=f"# Result\n\n{prose(30)}",
        evidence=prose(3),
        prompt=prose(5),
        steps=[call(prose(3), prose(15), failed=chance.random() < 0.1) for _ in range(STEPS)],
        shown=prose(250),
        fixtures={"src/app.py": fixture},
        files={"src/app.py": fixture[:3000] + prose(5) + fixture[3200:], "notes.txt": prose(30)},
    )


def case() -> list[list[Run]]:
    fixture = prose(100)
    return [[run(skill, fixture) for _ in range(EPOCHS)] for skill in (0.8, 0.6)]


def measure(what: str, action, repeats: int = REPEATS) -> None:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    print(f"{what}: {statistics.median(times):.2f} s (median of {repeats}, slowest {max(times):.2f} s)")


def use(browser, report: Path) -> None:
    with browser.new_page() as page:
        page.goto(report.as_uri())
        page.click(f"#case-{CASES - 1} summary")
        page.click(f"#case-{CASES - 1} .mark")
        page.wait_for_selector("#evidence")


def reopen(workspace: ResultsFolder) -> None:
    with opened(workspace, 1) as iteration:
        iteration.manifest()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        workspace = ResultsFolder(Path(folder))
        iteration = build(workspace.create(), {f"case-{n}": case() for n in range(1, CASES + 1)})
        command = [sys.executable, "-c", PUBLISH, str(iteration.folder)]
        measure("Write all reports, in a new process", lambda: subprocess.run(command, check=True))
        report = iteration.folder / "report.html"
        print(f"report.html: {report.stat().st_size / 1e6:.1f} MB")
        if EXECUTABLE:
            with chromium() as browser:
                measure("Open the page and the last case's evidence", lambda: use(browser, report))
        else:
            print("The page was not timed: there is no Chromium on PATH.")
        for kept in sys.argv[1:]:
            shutil.copy(report, kept)
        build(workspace.create(), {"newer": (["P"],)})
        measure("Archive it", lambda: rotate(workspace, keep=1), repeats=1)
        measure("Rotate with nothing to archive", lambda: rotate(workspace, keep=1))
        measure("Unpack it", lambda: reopen(workspace))


if __name__ == "__main__":
    main()
