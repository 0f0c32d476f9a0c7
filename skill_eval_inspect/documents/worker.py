"""The process that parses one document and prints its text as JSON: `worker KIND FILE VALUES CPU_SECONDS`."""

import json
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from skill_eval_inspect.documents.lines import Line

MEMORY_BYTES = 2 << 30
MOST_CHARACTERS = 4_000_000


def _lines(kind: str, file: Path, values: Path) -> Iterator[Line]:
    """Each reader is imported only for its own kind, since each takes a while to load."""
    if kind == "pdf":
        from skill_eval_inspect.documents.pdf import pdf_lines

        return pdf_lines(file)
    if kind == "docx":
        from skill_eval_inspect.documents.word import word_lines

        return word_lines(file)
    if kind == "pptx":
        from skill_eval_inspect.documents.slides import slide_lines

        return slide_lines(file)
    from skill_eval_inspect.documents.workbook import workbook_lines

    return workbook_lines(file, values)


def main(kind: str, file: str, values: str, cpu_seconds: str) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (int(cpu_seconds), int(cpu_seconds)))
    # macOS refuses this limit; there the time limit stands alone.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    lines, room = [], MOST_CHARACTERS
    for line in _lines(kind, Path(file), Path(values)):
        lines.append(line)
        if (room := room - len(line.described) - 1) < 0:
            break
    text = {
        "plain": "\n".join(line.plain for line in lines if line.plain is not None)[:MOST_CHARACTERS],
        "described": "\n".join(line.described for line in lines)[:MOST_CHARACTERS],
        "whole": room >= 0,
    }
    sys.stdout.buffer.write(json.dumps(text, ensure_ascii=False).encode(errors="replace"))


if __name__ == "__main__":
    main(*sys.argv[1:])
