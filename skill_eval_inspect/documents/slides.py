"""A presentation's text, with each slide's layout, shapes, fonts, colours, charts and notes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pptx

from skill_eval_inspect.documents.charts import chart_lines
from skill_eval_inspect.documents.lines import Line, features, marked

_UNITS_PER_INCH = 914_400


def slide_lines(file: Path) -> Iterator[Line]:
    deck = pptx.Presentation(str(file))
    yield Line(f"[slides are {_inches(deck.slide_width, deck.slide_height)}]")
    for number, slide in enumerate(deck.slides, 1):
        background = _colour(slide.element, "./p:cSld/p:bg//a:solidFill")
        yield Line(f"[slide {number}: {features(layout=slide.slide_layout.name, background=background)}]")
        for shape in slide.shapes:
            yield from _shape(shape)
        yield from chart_lines(slide.part)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            yield Line(f"[notes] {notes.text}", notes.text)


def _shape(shape: Any) -> Iterator[Line]:
    about = features(
        placeholder=shape.is_placeholder and shape.placeholder_format.type.name.lower(),
        at=_inches(shape.left, shape.top),
        size=_inches(shape.width, shape.height),
        fill=_colour(shape.element, "./p:spPr/a:solidFill"),
    )
    yield Line(f"[shape {shape.name}: {about}]")
    if getattr(shape, "has_table", False):
        for row in shape.table.rows:
            text = " | ".join(cell.text for cell in row.cells)
            yield Line(text, text)
        return
    # This finds the paragraphs inside a group too.
    for paragraph in shape.element.xpath(".//a:p[a:r]"):
        # A line break within the paragraph is an element of its own.
        parts = [
            (part.text, _font(part)) if part.tag.endswith("}r") else ("\n", "")
            for part in paragraph.xpath("./a:r|./a:br")
        ]
        yield Line("".join(marked(*part) for part in parts), "".join(text for text, _ in parts))


def _font(run: Any) -> str:
    """A run's own formatting, or else what its paragraph sets for all runs."""
    for path in ("./a:rPr", "../a:pPr/a:defRPr"):
        size = _first(run, f"{path}/@sz")
        about = features(
            font=_first(run, f"{path}/a:latin/@typeface"),
            size=size and int(size) / 100,
            bold=_first(run, f"{path}/@b") in ("1", "true"),
            italic=_first(run, f"{path}/@i") in ("1", "true"),
            colour=_colour(run, f"{path}/a:solidFill"),
        )
        if about:
            return about
    return ""


def _colour(element: Any, fill: str) -> str | None:
    rgb = _first(element, f"{fill}/a:srgbClr/@val")
    return f"#{rgb}" if rgb else _first(element, f"{fill}/a:schemeClr/@val")


def _first(element: Any, path: str) -> str | None:
    return next(map(str, element.xpath(path)), None)


def _inches(*lengths: int | None) -> str:
    return " x ".join(f"{(length or 0) / _UNITS_PER_INCH:.2f}" for length in lengths) + " in"
