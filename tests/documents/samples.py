"""One small file of each kind, in which some fact shows only in the styles or the picture."""

from io import BytesIO

import docx
import openpyxl
import pptx
from docx.shared import Pt, RGBColor
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font, PatternFill
from pptx.chart.data import CategoryChartData
from pptx.dml.color import RGBColor as SlideColor
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

RED = (200, 0, 0)
"""Each file has a large patch of this colour."""

PAGE = '<div id="wide" style="height: 300px"></div><script src="app.js"></script>'
SCRIPT = "wide.style.width = 30 * 30 + 'px'; wide.style.background = `rgb(${100 + 100}, 0, 0)`; missing();"
DRAWING = '<svg xmlns="http://www.w3.org/2000/svg" width="200" height="200"><circle r="150" fill="#c80000"/></svg>'


def saved(document):
    document.save(file := BytesIO())
    return file.getvalue()


def workbook():
    book = openpyxl.Workbook()
    sheet = book.active
    for row in (["Month", "Sales"], ["May", 1200], ["June", 3400], ["Total", "=SUM(B2:B3)"]):
        sheet.append(row)
    for cell in (sheet["B2"], sheet["B3"]):
        cell.font, cell.number_format = Font(color="0000FF"), "$#,##0"
    sheet["A1"].fill = sheet["B1"].fill = PatternFill("solid", fgColor="C80000")
    sheet.freeze_panes = "A2"
    chart = BarChart()
    chart.title = "Monthly sales"
    chart.add_data(Reference(sheet, min_col=2, min_row=1, max_row=3), titles_from_data=True)
    sheet.add_chart(chart, "A6")
    book.create_sheet("Second")["C7"] = 48151623
    return saved(book)


def letter():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Confidential"
    document.add_heading("Summary")
    paragraph = document.add_paragraph("Pay by ")
    due = paragraph.add_run("Friday")
    due.bold, due.font.size, due.font.color.rgb = True, Pt(90), RGBColor(*RED)
    document.add_table(1, 2).cell(0, 1).text = "in a table"
    document.add_comment(due, "Too soon?")
    return saved(document)


def deck():
    presentation = pptx.Presentation()
    slide = presentation.slides.add_slide(presentation.slide_layouts[5])
    slide.shapes.title.text = "On a slide"
    slide.background.fill.solid()
    slide.background.fill.fore_color.rgb = SlideColor(*RED)
    slide.shapes.title.text_frame.paragraphs[0].runs[0].font.name = "Georgia"
    data = CategoryChartData()
    data.categories = ["East", "West"]
    data.add_series("Share", (40, 60))
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, Inches(1), Inches(2), Inches(4), Inches(3), data)
    slide.notes_slide.notes_text_frame.text = "Speak slowly"
    return saved(presentation)


def pdf():
    drawing = b"BT /F 9 Tf 20 20 Td (on a page) Tj ET 0.784 0 0 rg 50 50 200 200 re f"
    fonts = b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>>>"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 400]/Contents 4 0 R%s>>" % fonts,
        b"<</Length %d>>stream\n%s\nendstream" % (len(drawing), drawing),
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\nstartxref\n0\n%%EOF"
