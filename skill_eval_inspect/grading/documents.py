"""PDF and Office files as text. They are an agent's work, so each is parsed in a process with limits."""

import resource
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO

import anyio

from skill_eval_inspect.errors import PrerequisiteError

SECONDS = 30
MEMORY_BYTES = 2 << 30
TEXT_CHARACTERS = 4_000_000


def _pdf(file: IO[bytes]) -> Iterator[str]:
    import pypdf

    for number, page in enumerate(pypdf.PdfReader(file).pages, 1):
        yield f"[page {number}]\n{page.extract_text()}"


def _docx(file: IO[bytes]) -> Iterator[str]:
    import docx
    from docx.table import Table

    document = docx.Document(file)
    for section in document.sections:
        for name, part in (("header", section.header), ("footer", section.footer)):
            yield from (f"[{name}] {paragraph.text}" for paragraph in part.paragraphs if paragraph.text)
    for block in document.iter_inner_content():
        if isinstance(block, Table):
            yield from (" | ".join(cell.text for cell in row.cells) for row in block.rows)
        else:
            style = block.style.name if block.style else "Normal"
            yield block.text if style == "Normal" else f"[{style}] {block.text}"


def _xlsx(file: IO[bytes]) -> Iterator[str]:
    import openpyxl

    formulas, values = (openpyxl.load_workbook(file, read_only=True, data_only=cached) for cached in (False, True))
    for sheet, computed in zip(formulas, values, strict=True):
        yield f"[sheet {sheet.title}]"
        for row, results in zip(sheet.iter_rows(), computed.iter_rows(values_only=True), strict=True):
            cells = [
                f"{cell.coordinate}: {cell.value}" + ("" if result in (None, cell.value) else f" -> {result}")
                for cell, result in zip(row, results, strict=True)
                if cell.value is not None
            ]
            if cells:
                yield " | ".join(cells)


def _pptx(file: IO[bytes]) -> Iterator[str]:
    import pptx

    for number, slide in enumerate(pptx.Presentation(file).slides, 1):
        yield f"[slide {number}]"
        # Paragraphs are found wherever they sit: in shapes, groups and tables.
        yield from ("".join(paragraph.xpath(".//a:t/text()")) for paragraph in slide.element.xpath(".//a:p"))
        if slide.has_notes_slide and slide.notes_slide.notes_text_frame:
            yield f"[notes] {slide.notes_slide.notes_text_frame.text}"


READERS = {".pdf": _pdf, ".docx": _docx, ".xlsx": _xlsx, ".xlsm": _xlsx, ".pptx": _pptx}


def require_readers(names: Iterable[str]) -> None:
    document = next((name for name in names if name.lower().endswith(tuple(READERS))), None)
    if document and not all(map(find_spec, ("pypdf", "docx", "openpyxl", "pptx"))):
        raise PrerequisiteError(
            f"Grading {document} needs the `documents` extra: pip install '.[documents]' in a clone."
        )


async def document_text(name: str, content: Path) -> str | None:
    """None when the file is broken or past the limits."""
    require_readers([name])
    with anyio.move_on_after(SECONDS):
        command = [sys.executable, "-P", "-m", __name__, Path(name).suffix.lower(), str(content)]
        done = await anyio.run_process(command, check=False)
        return done.stdout.decode() if done.returncode == 0 else None
    return None


def _convert(suffix: str, path: str) -> None:
    # macOS refuses this limit; there the time limit stands alone.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    room = TEXT_CHARACTERS
    with Path(path).open("rb") as file:
        for text in READERS[suffix](file):
            sys.stdout.buffer.write(f"{text[:room]}\n".encode(errors="replace"))
            if (room := room - len(text) - 1) <= 0:
                return


if __name__ == "__main__":
    _convert(*sys.argv[1:])
