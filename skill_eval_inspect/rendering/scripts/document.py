"""Runs in the render image: `document.py FOLDER PATH` draws a PDF or an Office file with LibreOffice and Poppler.

It writes pictures and `report.json` into the current folder.
"""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

MAX_PAGES = 20
PAGE_PIXELS = 1400
SHEET_PIXELS = 2000
SHEET_DPI = 110

SHEET_A_PAGE = 'pdf:calc_pdf_Export:{"SinglePageSheets":{"type":"boolean","value":"true"}}'
# Some libraries store 0 as the value of every formula, and by default LibreOffice would show that.
ALWAYS_RECALCULATE = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode"><value>0</value></prop>
</item></oor:items>"""


class UnreadableError(Exception):
    pass


def draw_pages(pdf: Path, unit: str) -> dict[str, Any]:
    count, _ = measure(pdf)
    run("pdftoppm", "-png", "-cropbox", "-l", str(MAX_PAGES), "-scale-to", str(PAGE_PIXELS), str(pdf), "page")
    pictures = sorted(picture.name for picture in Path().glob("page-*.png"))
    labels = {name: f"{unit} {number} of {count}" for number, name in enumerate(pictures, 1)}
    return {"pictures": labels, "notes": left_out(count, unit)}


def draw_workbook(source: Path) -> dict[str, Any]:
    recalculated = convert(source, "xlsx").rename("recalculated.xlsx")
    pdf = convert(source, SHEET_A_PAGE)
    count, sizes = measure(pdf)
    pictures, notes = {}, left_out(count, "sheet")
    sheets = zip(sheet_labels(recalculated, count), sizes, page_units(pdf), strict=False)
    for number, (label, size, unit) in enumerate(sheets, 1):
        dpi = SHEET_DPI * unit
        corner = f"-singlefile -f {number} -r {dpi} -W {SHEET_PIXELS} -H {SHEET_PIXELS}"
        run("pdftoppm", "-png", *corner.split(), str(pdf), f"sheet-{number}")
        pictures[f"sheet-{number}.png"] = label
        if max(size) / 72 * dpi > SHEET_PIXELS:
            notes.append(f"The picture of {label} shows only its top left part.")
    return {"pictures": pictures, "notes": notes, "recalculated": recalculated.name}


def page_units(pdf: Path) -> list[int]:
    """LibreOffice shrinks a page that is too large for PDF, and records the factor where Poppler ignores it."""
    pages = re.findall(rb"<</Type/Page/.*?endobj", pdf.read_bytes(), re.DOTALL)
    return [int(unit[1]) if (unit := re.search(rb"/UserUnit (\d+)", page)) else 1 for page in pages]


def sheet_labels(workbook: Path, pages: int) -> list[str]:
    """Sheets are named when each became one page, and otherwise numbered."""
    with zipfile.ZipFile(workbook) as parts:
        sheets = ElementTree.fromstring(parts.read("xl/workbook.xml")).findall("{*}sheets/{*}sheet")
    if len(sheets) != pages:
        return [f"sheet {number} of {pages}" for number in range(1, pages + 1)]
    kinds = ("sheet" if sheet.get("state", "visible") == "visible" else "hidden sheet" for sheet in sheets)
    return [f'{kind} "{sheet.get("name")}"' for kind, sheet in zip(kinds, sheets, strict=True)]


def convert(source: Path, target: str) -> Path:
    # LibreOffice would open anything else as plain text, where Office would refuse it.
    if not zipfile.is_zipfile(source):
        raise UnreadableError(f"It is not a valid {source.suffix} file.")
    settings = Path.home() / "office/user/registrymodifications.xcu"
    if not settings.exists():
        settings.parent.mkdir(parents=True)
        settings.write_text(ALWAYS_RECALCULATE)
    profile = f"-env:UserInstallation={settings.parents[1].as_uri()}"
    printed = run("soffice", profile, "--headless", "--convert-to", target, "--outdir", "converted", str(source))
    converted = Path("converted", f"{source.stem}.{target.partition(':')[0]}")
    if not converted.exists():
        raise UnreadableError(f"LibreOffice could not open it. {printed}".strip())
    return converted


def measure(pdf: Path) -> tuple[int, list[tuple[float, float]]]:
    """The number of pages, and the sizes in points of those that are drawn."""
    info = run("pdfinfo", "-l", str(MAX_PAGES), str(pdf))
    sizes = re.findall(r"^Page +\d+ size: +(\S+) x (\S+)", info, re.MULTILINE)
    return int(re.findall(r"^Pages: +(\d+)", info, re.MULTILINE)[-1]), [(float(w), float(h)) for w, h in sizes]


def left_out(count: int, unit: str) -> list[str]:
    return [f"Only the first {MAX_PAGES} of {count} {unit}s are shown."] if count > MAX_PAGES else []


def run(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise UnreadableError(f"{command[0]} could not read it: {last_line[:300]}")
    return done.stdout


def draw(source: Path) -> dict[str, Any]:
    if source.suffix == ".pdf":
        return draw_pages(source, "page")
    if source.suffix in (".xlsx", ".xlsm"):
        return draw_workbook(source)
    return draw_pages(convert(source, "pdf"), "slide" if source.suffix == ".pptx" else "page")


def main(folder: str, path: str) -> None:
    # A fixed name keeps the result the same for the same content, whatever the file was called.
    source = shutil.copyfile(Path(folder, path), Path(f"document{Path(path).suffix.lower()}"))
    try:
        report = draw(source)
    except UnreadableError as error:
        report = {"problem": str(error)}
    Path("report.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main(*sys.argv[1:])
