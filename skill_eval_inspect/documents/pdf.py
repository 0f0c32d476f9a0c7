"""A PDF's text, with each page's size, fonts and pictures, and its form fields."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unicodedata import normalize

import pypdf

from skill_eval_inspect.documents.lines import Line, features


def pdf_lines(file: Path) -> Iterator[Line]:
    reader = pypdf.PdfReader(file)
    if reader.metadata and (about := features(title=reader.metadata.title, author=reader.metadata.author)):
        yield Line(f"[properties: {about}]")
    for number, page in enumerate(reader.pages, 1):
        text, fonts = _text_and_fonts(page)
        size = f"{page.mediabox.width:.0f} x {page.mediabox.height:.0f} pt"
        about = features(size=size, rotated=page.rotation, pictures=len(page.images), fonts=" / ".join(fonts))
        yield Line(f"[page {number}: {about}]\n{text}", text)
    for name, field in (reader.get_fields() or {}).items():
        value = str(field.get("/V", ""))
        yield Line(f"[form field {name}] {value}", value)


def _text_and_fonts(page: pypdf.PageObject) -> tuple[str, list[str]]:
    fonts: dict[str, None] = {}

    def note(text: str, _: Any, __: Any, font: Any, ___: float) -> None:
        if text.strip() and font:
            # An embedded font's name starts with a random prefix and a plus sign.
            fonts[str(font.get("/BaseFont", "unnamed")).lstrip("/").rpartition("+")[2]] = None

    # Typesetting joins letters such as "fi" into one character, which nobody types into a check.
    text = re.sub("[\ufb00-\ufb06]", lambda joined: normalize("NFKC", joined[0]), page.extract_text(visitor_text=note))
    return text, list(fonts)
