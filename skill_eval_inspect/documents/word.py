"""A Word document's text, with its page setup, styles, tables, tracked changes, comments and charts."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import docx
from docx.table import Table
from docx.text.paragraph import Paragraph
from docx.text.run import Run

from skill_eval_inspect.documents.charts import chart_lines
from skill_eval_inspect.documents.lines import Line, features, marked


def word_lines(file: Path) -> Iterator[Line]:
    document = docx.Document(str(file))
    for section in document.sections:
        margins = section.top_margin, section.right_margin, section.bottom_margin, section.left_margin
        size = _inches(section.page_width, section.page_height)
        yield Line(f"[section: page {size}, margins at top, right, bottom and left {_inches(*margins)}]")
        parts = {"header": section.header, "footer": section.footer}
        if section.different_first_page_header_footer:
            parts |= {
                "first page's header": section.first_page_header,
                "first page's footer": section.first_page_footer,
            }
        if document.settings.odd_and_even_pages_header_footer:
            parts |= {"even pages' header": section.even_page_header, "even pages' footer": section.even_page_footer}
        for name, part in parts.items():
            for line in () if part.is_linked_to_previous else _blocks(part.part.element, part):
                yield Line(f"[{name}] {line.described}", line.plain)
    yield from _styles(document)
    yield from chart_lines(document.part)
    yield from _blocks(document.element.body, document)
    yield from _notes(document.part)


def _blocks(container: Any, parent: Any) -> Iterator[Line]:
    """Paragraphs and tables in order. A table of contents, for one, has its own inside a content control."""
    for element in container.xpath("./*[local-name() = 'p' or local-name() = 'tbl' or local-name() = 'sdt']"):
        if element.tag.endswith("}p"):
            yield _paragraph(Paragraph(element, parent), element)
        elif element.tag.endswith("}tbl"):
            yield from _table(Table(element, parent), element, parent)
        else:
            for content in element.findall("{*}sdtContent"):
                yield from _blocks(content, parent)


def _table(table: Table, element: Any, parent: Any) -> Iterator[Line]:
    yield Line(f"[table: {features(rows=len(element.tr_lst), style=table.style and table.style.name)}]")
    for row in element.tr_lst:
        described, plain = [], []
        for cell in row.tc_lst:
            lines, fill = list(_blocks(cell, parent)), cell.xpath("./w:tcPr/w:shd/@w:fill[. != 'auto']")
            described.append(marked(" ".join(line.described for line in lines), features(fill=fill and f"#{fill[0]}")))
            plain.append(" ".join(line.plain or "" for line in lines))
        yield Line(" | ".join(described), " | ".join(plain))
    yield Line("[end of table]")


def _paragraph(paragraph: Paragraph, element: Any) -> Line:
    # `Paragraph.runs` leaves out links, text boxes and tracked insertions.
    found = element.xpath(".//w:r[not(ancestor::w:del) and not(ancestor::*[local-name() = 'Fallback'])]")
    runs = [
        (
            Run(run, paragraph).text,
            features(inserted=run.getparent().tag.endswith("}ins"), **_font(Run(run, paragraph))),
        )
        for run in found
    ]
    words = "".join(marked("".join(text for text, _ in same), how) for how, same in groupby(runs, lambda run: run[1]))
    style = paragraph.style.name if paragraph.style else "Normal"
    about = features(
        style=style != "Normal" and style,
        aligned=paragraph.alignment and paragraph.alignment.name.lower(),
        list_item=bool(element.xpath("./w:pPr/w:numPr")),
        page_break=bool(element.xpath(".//w:br[@w:type = 'page'] | ./w:pPr/w:pageBreakBefore")),
        field=" ".join(element.xpath(".//w:instrText/text() | .//w:fldSimple/@w:instr")).strip(),
        deleted_text="".join(element.xpath(".//w:delText/text()")),
    )
    return Line(f"[{about}] {words}" if about else words, "".join(text for text, _ in runs))


def _styles(document: Any) -> Iterator[Line]:
    """What the paragraph styles in use look like."""
    used = {"Normal", *document.element.xpath(".//w:pStyle/@w:val")}
    for style in document.styles:
        if style.style_id in used and hasattr(style, "font") and (about := features(**_font(style))):
            yield Line(f"[style {style.name} is {about}]")


def _font(styled: Any) -> dict[str, object]:
    font = styled.font
    return {
        "font": font.name,
        "size": font.size and font.size.pt,
        "bold": font.bold,
        "italic": font.italic,
        "underline": bool(font.underline),
        "colour": font.color.rgb and f"#{font.color.rgb}",
    }


def _notes(part: Any) -> Iterator[Line]:
    for link in part.rels.values():
        if (kind := link.reltype.rpartition("/")[2]) in ("comments", "footnotes", "endnotes"):
            for note in ElementTree.fromstring(link.target_part.blob):
                if text := "".join(run.text or "" for run in note.findall(".//{*}t")):
                    yield Line(f"[{kind.removesuffix('s')}] {text}", text)


def _inches(*lengths: Any) -> str:
    return " x ".join(f"{length.inches:.3g}" if length else "unset" for length in lengths) + " in"
