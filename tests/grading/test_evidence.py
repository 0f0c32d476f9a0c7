"""What the grader is shown, and what comes of a verdict on something that it has not seen."""

import base64
import json
import random
from io import BytesIO

import pytest
from inspect_ai.model import ModelOutput
from PIL import Image

from skill_eval_inspect.checks.assertions import Claim
from skill_eval_inspect.grading.evidence import Evidence
from skill_eval_inspect.grading.grader import ask_grader
from skill_eval_inspect.grading.rubric import Rubric
from skill_eval_inspect.grading.scoring import grade_run
from skill_eval_inspect.records.renderings import Picture, Rendering
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.suite.cases import Case
from tests.grading.runs import finished, ran, said

pytestmark = pytest.mark.anyio

CLAIM = Claim(text="Nothing is amiss")
CASE = Case(id=1, prompt="Work.", assertions=(CLAIM,))
ROOM = 30_000
NOTHING = {"basis": "absence", "passed": True}


def grader(decide):
    """A `Generate` whose one verdict `decide` gives from the request's text."""

    async def generate(role, messages, **_):
        if isinstance(answer := decide(messages[1].text), ModelOutput):
            return answer
        verdict = {"id": 1, "reason": "Scripted.", "quote": "", "files": [], "passed": False} | answer
        return ModelOutput.from_content("scripted", json.dumps({"verdicts": [verdict]}))

    return generate


def finds_forbidden(otherwise):
    return lambda text: {"basis": "quote", "quote": "forbidden"} if "forbidden" in text else otherwise


async def read(run, decide, room=ROOM):
    return await ask_grader(grader(decide), CASE, [CLAIM], run, room=room, shows_files=True)


def padded(size, middle=""):
    return f"{'x' * (size // 2)} {middle} {'x' * (size // 2)}"


def text_of(page):
    return page.content()[0].text


async def test_nothing_is_cut_while_the_record_fits(tmp_path):
    steps = [ran(padded(40_000, f"in{n}"), padded(40_000, f"out{n}")) for n in range(6)]
    evidence = Evidence(finished(tmp_path, *steps, said("Done.")), room=600_000)
    shown = text_of(evidence.first_page())
    assert [step.command in shown and step.output in shown for step in steps] == [True] * 6
    assert evidence.unseen == []


@pytest.mark.parametrize("seed", range(8))
async def test_no_page_is_larger_than_its_room_and_paging_reaches_every_part(tmp_path, seed):
    chance = random.Random(seed)
    sizes = [chance.choice([0, 10, 900, 20_000]) for _ in range(chance.choice([1, 8, 300]))]
    steps = [ran("make", padded(size, f"<step{n}>")) for n, size in enumerate(sizes)]
    made = {f"out/{n}": padded(chance.choice([0, 0, 0, 3000]), f"<file{n}>") for n in range(chance.choice([2, 400]))}
    evidence = Evidence(finished(tmp_path, *steps, said("Done."), made=made), room=ROOM)
    pages = [evidence.first_page()]
    while page := evidence.next_page(range(len(steps) + 2), made):
        pages.append(page)
    assert max(len(text_of(page)) for page in pages) <= ROOM
    assert all("'final answer'>\nDone." in text_of(page) for page in pages)
    assert evidence.unseen == []
    for step in range(len(steps)):
        parts = [block for page in pages for block in page.blocks if block.step == step + 1]
        later = "".join(block.text for block in parts if "returned, characters" in block.heading)
        assert steps[step].output in [later, *(block.text for block in parts)]


@pytest.mark.parametrize("place", ["step", "file"])
@pytest.mark.parametrize("otherwise", [NOTHING, NOTHING | {"passed": False}, {"basis": "unseen"}], ids=str)
async def test_what_was_cut_is_shown_when_a_verdict_depends_on_it_or_the_verdict_is_undecided(
    tmp_path, place, otherwise
):
    async def verdict_on(text):
        run = finished(tmp_path, ran("make", text if place == "step" else ""), made={"a.log": text * (place == "file")})
        return (await read(run, finds_forbidden(otherwise))).verdicts[0]

    found, too_long = await verdict_on(padded(80_000, "forbidden")), await verdict_on(padded(900_000, "forbidden"))
    assert (found.passed, found.step or found.file) == (False, 1 if place == "step" else "a.log")
    assert too_long.passed is None
    assert f"could not read all of {'step 1' if place == 'step' else 'a.log'}" in too_long.evidence


async def test_absence_passes_once_everything_has_been_read(tmp_path):
    reading = await read(finished(tmp_path, ran("make", padded(50_000)), made={"a": padded(9000)}), lambda _: NOTHING)
    assert (reading.verdicts[0].passed, reading.unseen) == (True, [])


async def test_the_grader_is_shown_only_the_step_that_it_asks_for(tmp_path):
    run = finished(tmp_path, ran("a", padded(900_000)), ran("b", padded(19_000, "forbidden")))
    reading = await read(run, finds_forbidden({"basis": "unseen", "files": ["step 2"]}))
    assert (reading.verdicts[0].step, len(reading.requests), reading.unseen) == (2, 2, ["step 1 (cut to fit)"])


async def test_a_large_irrelevant_file_fails_nothing_and_is_listed(tmp_path):
    run = finished(tmp_path, made={"aaa.log": "noise " * 2_000_000, "zzz.txt": "needle"})
    reading = await read(run, lambda _: {"basis": "quote", "quote": "needle", "passed": True}, room=600_000)
    assert (reading.verdicts[0].passed, reading.verdicts[0].file) == (True, "zzz.txt")
    assert [len(request) < 10_000 for request in reading.requests] == [True]
    assert reading.unseen[0].startswith("aaa.log (shown up to character")


async def test_an_edit_deep_in_a_long_file_is_shown_as_a_diff(tmp_path):
    lines = "".join(f"setting_{n} = on\n" for n in range(9000))
    run = finished(tmp_path, given={"a.ini": lines}, made={"a.ini": lines.replace("_4500 = on", "_4500 = off")})
    assert "-setting_4500 = on\n+setting_4500 = off" in text_of(Evidence(run, room=ROOM).first_page())


async def test_a_record_that_the_provider_finds_too_long_is_sent_again_in_smaller_pages(tmp_path):
    too_long = ModelOutput.from_content("scripted", "", stop_reason="model_length")
    decide = finds_forbidden(NOTHING)
    run = finished(tmp_path, ran("make", padded(25_000, "forbidden")))
    assert (await read(run, lambda text: too_long if len(text) > 21_000 else decide(text))).verdicts[0].passed is False


@pytest.mark.parametrize("answer", [{"basis": "unseen"}, {"basis": "image"}, {"basis": "image", "passed": True}])
async def test_a_verdict_on_looks_is_undecided_where_nothing_could_be_rendered(tmp_path, answer):
    renderings = {"a.html": Rendering(problem="Docker is not running.")}
    reading = await read(finished(tmp_path, made={"a.html": "<p>"}, renderings=renderings), lambda _: answer)
    assert "There is no picture of this file. Docker is not running." in reading.requests[0]
    assert (reading.verdicts[0].passed, reading.verdicts[0].file) == (None, "a.html")


async def test_so_is_one_on_a_page_that_was_rendered_without_its_styles(tmp_path):
    picture = Picture(label="desktop", digest=Store(tmp_path / "files").add(b"\x89PNG\r\n"))
    renderings = {"a.html": Rendering(pictures=[picture], notes=["These did not load: style.css."])}
    run = finished(tmp_path, made={"a.html": "<p>"}, renderings=renderings)
    assert (await read(run, lambda _: {"basis": "unseen"})).verdicts[0].passed is None


async def test_absence_in_pictures_waits_for_the_last_of_them(tmp_path):
    digest = Store(tmp_path / "files").add(b"\x89PNG\r\n")
    renderings = {"a.svg": Rendering(pictures=[Picture(label=f"part {n}", digest=digest) for n in range(20)])}
    run = finished(tmp_path, made={"a.svg": "<svg/>"}, renderings=renderings)
    reading = await read(run, lambda text: {"basis": "image"} if "part 19" in text else NOTHING)
    assert (reading.verdicts[0].passed, len(reading.requests)) == (False, 2)


async def test_the_grader_may_not_call_unseen_what_it_was_shown(tmp_path):
    answers = iter([{"basis": "unseen"}, NOTHING])
    assert (await read(finished(tmp_path, said("Done.")), lambda _: next(answers))).verdicts[0].passed is True


def rubric(*assertions):
    case = Case(id=1, prompt="Work.", assertions=assertions)
    model = "anthropic/claude-haiku-4-5"
    return Rubric(case=case, grader_model=model, votes=1, shows_files=True, command_keys={}, command_files={})


async def test_a_refused_grading_says_so(tmp_path):
    refusal = grader(lambda _: ModelOutput.from_content("scripted", "", stop_reason="content_filter"))
    (verdict,) = (await grade_run(rubric(CLAIM), finished(tmp_path), refusal)).expectations
    assert (verdict.passed, "refused" in verdict.evidence) == (None, True)


async def test_a_reference_run_is_shown_with_its_claim_and_the_request_is_stored(tmp_path):
    run, claim = finished(tmp_path), Claim(text="Is as thorough", reference="The reference checked twice.")
    grading = await grade_run(rubric(claim), run, grader(lambda _: NOTHING))
    assert "The reference checked twice." in run.store.text(*grading.shown)


async def test_a_run_that_a_mocked_server_ended_fails_without_a_grader(tmp_path):
    grading = await grade_run(rubric(CLAIM), finished(tmp_path, aborted="The mock ended the run."), None)
    assert (grading.pass_rate, grading.expectations[0].evidence) == (0, "The mock ended the run.")


async def test_an_image_comes_with_its_size_and_an_animation_with_its_frames(tmp_path):
    first, *rest = (Image.new("RGB", (64, 48), colour) for colour in ("red", "lime", "blue"))
    first.save(gif := BytesIO(), "GIF", save_all=True, append_images=rest, duration=80)
    first.save(png := BytesIO(), "PNG")
    made = {"a.gif": gif.getvalue(), "b.png": png.getvalue(), "c.png": png.getvalue()[:30]}
    page = Evidence(finished(tmp_path, made=made), room=ROOM).first_page()
    facts = ["animated: 3 frames of about 80 ms each", "[PNG image, 64 x 48 px", "c.png (a broken image)"]
    assert [fact for fact in facts if fact not in text_of(page)] == []
    frames = Image.open(BytesIO(base64.b64decode(page.images[0].url.partition(",")[2])))
    assert {(255, 0, 0), (0, 255, 0), (0, 0, 255)} <= {colour for _, colour in frames.getcolors()}
    assert [image.file for image in page.images] == ["a.gif", "b.png"]
