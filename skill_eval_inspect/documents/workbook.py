"""A workbook's cells with their formulas and values, and each sheet's styles, layout and charts."""

from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO
from itertools import groupby
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import openpyxl
from docx.opc.package import OpcPackage
from openpyxl.utils import get_column_letter

from skill_eval_inspect.documents.charts import chart_lines
from skill_eval_inspect.documents.lines import Line, features

_LARGE_BYTES = 3 << 20
"""A larger workbook is read row by row, which gives its cells and charts but not its styles."""
_SHOWN_RANGES = 200


def workbook_lines(file: Path, values: Path) -> Iterator[Line]:
    """`values` is the file itself, or a copy of it in which every formula has been computed."""
    content = file.read_bytes()
    large = len(content) > _LARGE_BYTES
    book = openpyxl.load_workbook(BytesIO(content), read_only=large)
    computed = openpyxl.load_workbook(BytesIO(values.read_bytes()), read_only=True, data_only=True)
    if large:
        yield Line("[the workbook is large, so its styles and layout were not read]")
    yield from (Line(f"[named range {name}: {defined.value}]") for name, defined in book.defined_names.items())
    for title, part in _sheet_parts(content):
        sheet = book[title]
        yield Line(f"[sheet {title}{'' if sheet.sheet_state == 'visible' else ', hidden'}]", title)
        yield from chart_lines(part)
        if sheet in book.worksheets:
            if not large:
                yield from _layout(sheet)
                yield from _styles(sheet)
            yield from _cells(sheet, computed[title] if title in computed.sheetnames else None)


def _sheet_parts(content: bytes) -> Iterator[tuple[str, Any]]:
    """openpyxl keeps charts to itself, so they are read with python-docx's reader of any Office package."""
    main = OpcPackage.open(BytesIO(content)).main_document_part
    for sheet in ElementTree.fromstring(main.blob).findall("{*}sheets/{*}sheet"):
        link = next(value for name, value in sheet.items() if name.endswith("}id"))
        yield sheet.attrib["name"], main.rels[link].target_part


def _cells(sheet: Any, computed: Any) -> Iterator[Line]:
    results = computed.iter_rows(min_row=1, min_col=1, values_only=True) if computed else iter(())
    for row in sheet.iter_rows(min_row=1, min_col=1):
        values = dict(enumerate(next(results, ()), 1))
        if cells := [_cell(cell, values.get(cell.column)) for cell in row if cell.value is not None]:
            yield Line(" | ".join(cell.described for cell in cells), " | ".join(cell.plain or "" for cell in cells))


def _cell(cell: Any, result: object) -> Line:
    plain = str(getattr(cell.value, "text", cell.value))
    if cell.data_type == "f" and result is not None:
        plain += f" -> {round(result, 10) if isinstance(result, float) else result}"
    described = f"{cell.coordinate}: {plain}"
    if cell.data_type == "f" and result is None:
        described += " (no value)"
    if comment := getattr(cell, "comment", None):
        described += f" [comment: {comment.text}]"
    return Line(described, plain)


def _layout(sheet: Any) -> Iterator[Line]:
    columns = sheet.column_dimensions.items()
    about = features(
        frozen_at=sheet.freeze_panes,
        filter=sheet.auto_filter.ref,
        merged=" ".join(map(str, sheet.merged_cells.ranges)),
        tables=" ".join(f"{table.name}={table.ref}" for table in sheet.tables.values()),
        column_widths=" ".join(f"{letter}={'hidden' if c.hidden else round(c.width, 1)}" for letter, c in columns),
        gridlines_hidden=sheet.sheet_view.showGridLines is False,
        protected=bool(sheet.protection.sheet),
    )
    if about:
        yield Line(f"[layout: {about}]")
    for cells in sheet.conditional_formatting:
        for rule in cells.rules:
            font, fill = (rule.dxf.font, rule.dxf.fill) if rule.dxf else (None, None)
            about = features(
                type=rule.type,
                operator=rule.operator,
                formula=" ".join(rule.formula),
                font_colour=font and _colour(font.color),
                fill=_colour(getattr(fill, "bgColor", None)) or _colour(getattr(fill, "fgColor", None)),
            )
            yield Line(f"[conditional format of {cells.sqref}: {about}]")
    for rule in sheet.data_validations.dataValidation:
        limits = " ".join(filter(None, [rule.formula1, rule.formula2]))
        yield Line(f"[validation of {rule.sqref}: {features(type=rule.type, operator=rule.operator, formula=limits)}]")


def _styles(sheet: Any) -> Iterator[Line]:
    """Each style once, with the cells that have it."""
    described: dict[int, str] = {}
    places: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for row in sheet.iter_rows():
        for cell in (cell for cell in row if cell.has_style or cell.value is not None):
            if cell.style_id not in described:
                described[cell.style_id] = _style(cell)
            places[described[cell.style_id]].append((cell.column, cell.row))
    for style, cells in places.items():
        ranges = _ranges(cells)
        more = f" and {len(ranges) - _SHOWN_RANGES} more" if len(ranges) > _SHOWN_RANGES else ""
        yield Line(f"[style of {' '.join(ranges[:_SHOWN_RANGES])}{more}: {style}]")


def _style(cell: Any) -> str:
    font, sides = cell.font, ("top", "bottom", "left", "right")
    return features(
        number_format=cell.number_format != "General" and cell.number_format,
        font=font.name,
        size=font.sz,
        bold=font.b,
        italic=font.i,
        underline=font.u,
        font_colour=_colour(font.color),
        fill=getattr(cell.fill, "patternType", None) and _colour(cell.fill.fgColor),
        border="/".join(side for side in sides if getattr(getattr(cell.border, side), "style", None)),
        aligned=cell.alignment.horizontal,
        wrapped=cell.alignment.wrap_text,
    )


def _colour(colour: Any) -> str | None:
    if colour is None:
        return None
    if colour.type == "rgb":
        return f"#{colour.rgb[-6:]}"
    return "default text colour" if (colour.type, colour.value) == ("theme", 1) else f"{colour.type} {colour.value}"


def _ranges(cells: list[tuple[int, int]]) -> list[str]:
    """Joins cells, given as column and row, that lie one below the other."""
    ranges = []
    for (column, _), run in groupby(enumerate(sorted(cells)), lambda item: (item[1][0], item[1][1] - item[0])):
        rows, letter = [row for _, (_, row) in run], get_column_letter(column)
        ranges.append(f"{letter}{rows[0]}" + (f":{letter}{rows[-1]}" if len(rows) > 1 else ""))
    return ranges
