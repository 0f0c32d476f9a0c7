import docx
import pptx
import pytest

from skill_eval_inspect.checks.kinds import Contains
from skill_eval_inspect.documents import reading
from tests.documents import samples
from tests.grading.runs import finished


@pytest.mark.parametrize(
    ("name", "make", "words", "described"),
    [
        (
            "a.xlsx",
            samples.workbook,
            ["May | 1200", "=SUM(B2:B3)", "48151623"],
            [
                "[style of B2:B3: number format $#,##0, font colour #0000FF]",
                '[bar chart: direction col, grouping clustered, title "Monthly sales"',
                "values 'Sheet'!$B$2:$B$3",
                "frozen at A2",
                "B4: =SUM(B2:B3) (no value)",
                "[sheet Second]",
            ],
        ),
        (
            "a.docx",
            samples.letter,
            ["Pay by Friday", "in a table", "Confidential", "Too soon?"],
            ["[style Heading 1] Summary", "Friday {size 90, bold, colour #C80000}", "page 8.5 x 11 in"],
        ),
        (
            "A.PPTX",
            samples.deck,
            ["On a slide", "Speak slowly"],
            ["background #C80000", "On a slide {font Georgia}", "[pie chart", "(East; West)", "(40; 60)"],
        ),
        ("a.pdf", samples.pdf, ["on a page"], ["[page 1: size 300 x 400 pt, fonts Courier]"]),
    ],
)
def test_checks_read_a_documents_words_and_the_grader_also_its_styles(tmp_path, name, make, words, described):
    run = finished(tmp_path, made={name: make()})
    assert [word for word in words if not Contains(path=name, value=word).verdict(run).passed] == []
    assert Contains(path=name, value="[", negate=True).verdict(run).passed
    text = reading.read_document(run, name).described
    assert [fact for fact in described if fact not in text] == [], text


@pytest.mark.parametrize("negate", [False, True])
def test_a_broken_document_fails_a_check_either_way(tmp_path, negate):
    verdict = Contains(path="a.pdf", value="words", negate=negate).verdict(finished(tmp_path, made={"a.pdf": "words"}))
    assert (verdict.passed, verdict.evidence) == (False, "a.pdf could not be opened as a pdf file")


def test_a_document_past_its_time_limit_is_not_read(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "CPU_SECONDS", 0)
    endless = samples.pdf().replace(b"BT", b"q Q " * 3_000_000 + b"BT")
    assert reading.read_document(finished(tmp_path, made={"a.pdf": endless}), "a.pdf") is None


def test_text_is_found_in_a_first_pages_header_and_across_a_line_break(tmp_path):
    letter = docx.Document()
    letter.sections[0].different_first_page_header_footer = True
    letter.sections[0].first_page_header.paragraphs[0].text = "First page only"
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = "Quarterly\vReview"
    run = finished(tmp_path, made={"a.docx": samples.saved(letter), "a.pptx": samples.saved(deck)})
    checks = Contains(path="a.docx", value="First page only"), Contains(path="a.pptx", value="Quarterly Review")
    assert [check.verdict(run).passed for check in checks] == [True, True]
