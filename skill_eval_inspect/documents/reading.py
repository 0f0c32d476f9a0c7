"""Reads a document that an agent left. It may be broken or huge, so it is parsed in a process with limits."""

import subprocess
import sys
from functools import lru_cache
from pathlib import Path, PurePosixPath

from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.snapshot import FinishedRun

SUFFIXES = (".pdf", ".docx", ".xlsx", ".xlsm", ".pptx")

CPU_SECONDS = 60
"""Processor time, so that a busy machine does not make a document unreadable."""


class DocumentText(Frozen):
    plain: str
    """The words, values and formulas alone."""
    described: str
    """The same with pages, styles, number formats and charts."""
    whole: bool
    """False if the text was too long, and only its start is here."""


def is_document(path: str) -> bool:
    return path.lower().endswith(SUFFIXES)


def read_document(run: FinishedRun, path: str) -> DocumentText | None:
    """None when the file is broken, was not kept, or is past the limits."""
    if (digest := run.digest(path)) is None:
        return None
    rendering = run.snapshot.renderings.get(path)
    values = rendering.recalculated if rendering and rendering.recalculated else digest
    return _read(PurePosixPath(path).name.lower().rpartition(".")[2], run.store.path(digest), run.store.path(values))


@lru_cache(maxsize=32)
def _read(kind: str, content: Path, values: Path) -> DocumentText | None:
    from skill_eval_inspect.log import log

    command = [sys.executable, "-P", "-m", f"{__package__}.worker", kind, str(content), str(values), str(CPU_SECONDS)]
    done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
    if done.returncode:
        reason = done.stderr.decode(errors="replace")[-300:]
        log.info("a document could not be read", kind=kind, exit_code=done.returncode, reason=reason)
        return None
    return DocumentText.model_validate_json(done.stdout)
