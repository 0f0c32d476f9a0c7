"""Each kind of file becomes pictures that show what its text does not."""

import io

import docx
import openpyxl
import pptx
import pytest
from docx.shared import Pt, RGBColor
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import PatternFill
from PIL import Image
from pptx.dml.color import RGBColor as SlideColor

from skill_eval_inspect.records.snapshot import File
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.rendering import renderer
from skill_eval_inspect.rendering.renderer import Renderer

pytestmark = pytest.mark.anyio

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
SVG = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 20 10"><rect width="9" height="9" fill="#f00"/></svg>'
PAGE = b"""<!doctype html><link rel="stylesheet" href="/site.css"><script type="module" src="app.js"></script>
<script src="https://cdn.example/chart.js"></script><img src="absent.png"><p>caf\xc3\xa9</p>
<script type="module" src="/src/main.tsx"></script><script>fetch("/api/items")</script>
<div style="width: 900px; height: 1700px"></div>"""
SITE = {
    "dist/index.html": PAGE,
    "dist/site.css": b"p { background: #f00 } @media (max-width: 400px) { p { background: #00f } }",
    "dist/app.js": b"""document.querySelector("div").style.background = "#0f0";
        console.error(document.querySelector("p").textContent); missing();""",
}


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


def tree(store, contents):
    return {path: File(store.add(content), len(content)) for path, content in contents.items()}


def saved(document, **options):
    document.save(content := io.BytesIO(), **options)
    return content.getvalue()


def shows(store, picture, wanted):
    """Whether a patch of the picture has about that colour."""
    colours = Image.open(store.path(picture.digest)).convert("RGB").getcolors(1 << 24)
    return sum(count for count, colour in colours if max(map(lambda a, b: abs(a - b), colour, wanted)) < 8) > 200


def workbook():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Plan"
    for row in ([2], [3], ["=A1*A2"]):
        sheet.append(row)
    sheet["A1"].fill = PatternFill("solid", fgColor="FF0000")
    chart = BarChart()
    chart.add_data(Reference(sheet, 1, 1, 1, 3))
    chart.series[0].graphicalProperties.solidFill = "0000FF"
    sheet.add_chart(chart, "K2")
    rows = book.create_sheet("Rows")
    for number in range(3000):
        rows.append([number])
    return saved(book)


def letter():
    document = docx.Document()
    font = document.add_paragraph().add_run("Heading").font
    font.size, font.color.rgb = Pt(60), RGBColor(*RED)
    return saved(document)


def slides():
    deck = pptx.Presentation()
    fill = deck.slides.add_slide(deck.slide_layouts[0]).background.fill
    fill.solid()
    fill.fore_color.rgb = SlideColor(*RED)
    return saved(deck)


def long_pdf():
    page = Image.new("RGB", (400, 20), RED)
    return saved(page, format="PDF", save_all=True, append_images=[page] * 21)


@pytest.mark.docker
async def test_documents_show_their_colours_and_a_broken_one_spoils_no_other(store):
    contents = {"bad.docx": b"plain text", "bad.pdf": b"%PDF", "-a b.XLSX": workbook(), "a.docx": letter()}
    contents |= {"a.pptx": slides(), "a.pdf": long_pdf(), "é.svg": SVG}
    found = await Renderer(print).render(list(contents), tree(store, contents), store)

    assert found.pop("bad.docx").problem == "It is not a valid .docx file."
    assert "could not read it" in found.pop("bad.pdf").problem
    assert {path: (r.pictures[0].label, shows(store, r.pictures[0], RED)) for path, r in found.items()} == {
        "-a b.XLSX": ('sheet "Plan"', True),
        "a.docx": ("page 1 of 1", True),
        "a.pptx": ("slide 1 of 1", True),
        "a.pdf": ("page 1 of 22", True),
        "é.svg": ("image", True),
    }
    book = found["-a b.XLSX"]
    assert shows(store, book.pictures[0], BLUE)
    assert Image.open(store.path(book.pictures[1].digest)).width > 60, "a long sheet is cut, not shrunk"
    assert book.notes == ('The picture of sheet "Rows" shows only its top left part.',)
    values = openpyxl.load_workbook(io.BytesIO(store.path(book.recalculated).read_bytes()), data_only=True)
    assert values["Plan"]["A3"].value == 6
    assert found["a.pdf"].notes == ("Only the first 20 of 22 pages are shown.",)
    assert max(max(Image.open(store.path(p.digest)).size) for r in found.values() for p in r.pictures) <= 2000


@pytest.mark.docker
async def test_a_page_is_drawn_at_two_widths_with_its_own_scripts_and_styles(store):
    (page,) = (await Renderer(print).render(["dist/index.html"], tree(store, SITE), store)).values()

    desktop, _, phone, _ = page.pictures
    assert (desktop.label, phone.label) == ("desktop, 1280 px wide, part 1 of 2", "phone, 375 px wide, part 1 of 2")
    assert [Image.open(store.path(picture.digest)).width for picture in (desktop, phone)] == [1280, 375]
    assert [shows(store, desktop, colour) for colour in (RED, GREEN, BLUE)] == [True, True, False]
    assert [shows(store, phone, colour) for colour in (RED, GREEN, BLUE)] == [False, True, True]
    assert sorted(page.console_errors) == [
        "Failed to load /dist/absent.png: the run left no such file.",
        "Uncaught ReferenceError: missing is not defined",
        "café",
    ]
    assert "At 375 px the page is 908 px wide, so it overflows sideways." in page.notes
    assert "https://cdn.example/chart.js" in page.notes[-2]
    assert all(words in page.notes[-1] for words in ("static file", "/src/main.tsx", "/api/items"))


@pytest.mark.docker
async def test_a_page_that_never_loads_is_given_up_on(store, monkeypatch):
    monkeypatch.setattr(renderer, "SECONDS", 1)
    found = await Renderer(print).render(["a.html"], tree(store, {"a.html": b"<script>for(;;);</script>"}), store)
    assert found["a.html"].problem == "It had not finished rendering after 1 s."


@pytest.mark.docker
async def test_the_same_content_is_rendered_once(store, monkeypatch):
    one, pdf = Renderer(print), saved(Image.new("RGB", (400, 20)), format="PDF")
    first = await one.render(["a.pdf"], tree(store, {"a.pdf": pdf}), store)
    monkeypatch.delattr(renderer, "ContainerSandbox")
    assert await one.render(["b.pdf"], tree(store, {"b.pdf": pdf}), store) == {"b.pdf": first["a.pdf"]}
    assert first["a.pdf"].pictures


async def test_without_docker_each_file_gets_the_reason_and_the_user_is_told_once(store, no_docker):
    said, files = [], tree(store, {"a.svg": SVG}) | {"link.pdf": File(None, link="a.pdf")}
    one = Renderer(said.append)
    assert (await one.render([], files, store), said) == ({}, [])
    for _ in range(2):
        found = await one.render(list(files), files, store)
        assert "Start Docker" in found["a.svg"].problem
        assert found["link.pdf"].problem == "Its content was not kept."
    assert len(said) == 1
