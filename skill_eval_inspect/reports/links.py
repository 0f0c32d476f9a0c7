"""Links from a page to the reports of other iterations, which move when they are archived."""

import os
import re
from pathlib import Path

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.results.history import visible_folder
from skill_eval_inspect.results.workspace import ResultsFolder

# A model's text cannot match: its quotation marks are escaped, in HTML and in the page's JSON.
_LINK = re.compile(rb'<a data-iteration="(\d+)" href="[^"]*"')


def link_to(workspace: ResultsFolder, number: int, source: Path) -> str:
    """The address of an iteration's report, for a page in the folder `source`."""
    return os.path.relpath(visible_folder(workspace, number) / "report.html", source)


def repair_links(workspace: ResultsFolder, folder: Path) -> None:
    """Points the links of the page in this folder to where their iterations are now."""
    page = folder / "report.html"
    if page.is_file():
        before = page.read_bytes()
        after = _LINK.sub(
            lambda link: (
                b'<a data-iteration="%b" href="%b"' % (link[1], link_to(workspace, int(link[1]), folder).encode())
            ),
            before,
        )
        if after != before:
            write_atomically(page, after)
