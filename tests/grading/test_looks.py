"""For each kind of file, a fact that only its picture or its styles show reaches the grader."""

import base64
import re
from io import BytesIO
from itertools import pairwise

import pytest
from PIL import Image

from tests.documents import samples
from tests.support.scripted import bash, record, steps
from tests.support.skills import case, contains, verdicts_of

FILES = {
    "page.html": samples.PAGE,
    "drawing.svg": samples.DRAWING,
    "report.pdf": samples.pdf(),
    "letter.docx": samples.letter(),
    "model.xlsx": samples.workbook(),
    "deck.pptx": samples.deck(),
}


def files_with_red(request):
    """The files of which the request holds a picture with a patch of the samples' colour."""
    blocks, found = request.body["messages"][0]["content"], set()
    for label, block in pairwise(blocks):
        if block["type"] == "image":
            picture = Image.open(BytesIO(base64.b64decode(block["source"]["data"]))).convert("RGB")
            colours = {colour: count for count, colour in picture.getcolors(1 << 24)}
            if colours.get(samples.RED, 0) > 200:
                found.add(re.search(r"image '(.*?),", label["text"])[1])
    return found


@pytest.mark.docker
def test_pictures_styles_and_computed_values_reach_the_grader_and_need_no_container_again(
    cli, model, make_skill, request
):
    model.agent = steps(bash("cp /skills/signer/assets/* ."))
    assets = {f"assets/{name}": content for name, content in (FILES | {"app.js": samples.SCRIPT}).items()}
    skill = make_skill(case("The total is `=SUM(B2:B3) -> 4600`", contains("4600", path="model.xlsx")), files=assets)
    cli("iterate", skill)
    request.getfixturevalue("no_docker")
    cli("grade", skill)
    first, again = model.asked("grader")
    assert files_with_red(first) == files_with_red(again) == set(FILES)
    facts = ["number format $#,##0", "bar chart", "missing is not defined", "overflows sideways", "phone, 375 px wide"]
    assert [fact for fact in facts if fact not in record(first)] == []
    assert verdicts_of(skill) == [True, True]
