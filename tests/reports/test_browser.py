import json

import pytest
from playwright.sync_api import expect

from skill_eval_inspect.commands.publish import publish
from skill_eval_inspect.reports.trigger_page import write_trigger_page
from skill_eval_inspect.results.archive import rotate
from skill_eval_inspect.results.feedback import read_feedback
from tests.reports.builder import HOSTILE, Run, build, triggered, tuned

pytestmark = pytest.mark.browser

CASES = {"a": (["PF", "PP"], ["FF", "PF"]), "b": (["PP", "PP"], ["FF", "FP"])}
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"><script>top.hacked=1</script></svg>'
READABLE = HOSTILE.partition("\x00")[0].strip()


def published(iteration, cases=CASES, workspace=None, **options):
    publish(build(iteration, cases, **options), workspace)
    return iteration.folder


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).first.click()


def save(page, iteration):
    with page.expect_download() as download:
        press(page, "Save feedback")
    download.value.save_as(iteration.folder / download.value.suggested_filename)
    return {review.run_id: (review.feedback, review.verdicts) for review in read_feedback(iteration).reviews}


def test_the_page_reads_from_the_verdict_down_to_the_trend(workspace, visit):
    published(workspace.create())
    page = visit(published(workspace.create(), workspace=workspace))
    expect(page.locator("h1")).to_contain_text("a lift of +0.62")
    assert page.locator("h2").all_inner_texts() == ["Findings", "Lift by case", "Assertions", "Outputs", "Trend"]


def test_the_keyboard_reaches_evidence_and_then_the_outputs(iteration, visit):
    page = visit(published(iteration))
    page.focus("#case-1 summary")
    for key in ("Tab", "Enter", "ArrowDown", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator("#evidence")).to_contain_text("evidence 2 of eval-2/without_skill/run-2")
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#outputs")).to_be_focused()
    expect(page.locator("#prompt")).to_have_text("Please do b.")
    assert page.locator("#arms h3 ~ [aria-pressed=true]").all_inner_texts() == ["2: 100%", "2: 50%"]
    page.press("#case-1 [aria-expanded]", "Escape")
    expect(page.locator("#evidence")).to_have_count(0)


def test_both_arms_outputs_stand_side_by_side(iteration, visit):
    files = {"src/app.py": "keep\nnew\n", "logo.svg": SVG}
    ours = Run("P", answer="# Title\n\n**done**", fixtures={"src/app.py": "keep\nold\n"}, files=files)
    page = visit(published(iteration, {"a": ([ours], [Run("F", answer="I gave up.")])}))
    left, right = page.locator("#arms > .card").all()
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    expect(left.locator(".rendered strong")).to_have_text("done")
    assert left.locator(".diff :is(del, ins)").all_inner_texts() == ["-old", "+new"]
    expect(left.locator("img")).to_have_js_property("naturalWidth", 7)
    expect(right).to_contain_text("I gave up.")
    press(left, "Source")
    expect(left).to_contain_text("**done**")
    assert page.evaluate("window.hacked") is None


def test_feedback_is_saved_preloaded_and_shown_by_the_next_iteration(workspace, visit):
    first = workspace.create()
    page = visit(published(first))
    page.locator("#case-0 tbody tr").last.locator(".mark").first.click()
    press(page.locator("#evidence"), "Correct to pass")
    press(page, "Confirm all")
    page.locator("textarea").last.fill("Too wordy </script>")
    page.reload()
    expect(page.locator("[data-review=corrected]")).to_have_count(1)
    saved = save(page, first)
    assert saved == {
        "eval-1/with_skill/run-1": ("", {"assertion 1": True, "assertion 2": True}),
        "eval-1/without_skill/run-1": ("Too wordy </script>", {}),
    }
    publish(first)
    page = visit(first.folder)
    expect(page.locator("textarea").last).to_have_value("Too wordy </script>")
    press(page, "Correct to pass")
    assert save(page, first)["eval-1/with_skill/run-1"] == ("", {"assertion 1": True})
    second = workspace.create()
    assert rotate(workspace, keep=1) == [1]
    page = visit(published(second, workspace=workspace))
    expect(page.locator("#earlier")).to_contain_text("Too wordy </script>")
    expect(page.locator("#arms > .card").last).to_contain_text("Too wordy </script>")


def test_skill_creators_feedback_is_preloaded_and_none_of_it_dropped(iteration, visit):
    reviews = [{"run_id": name, "feedback": name} for name in ("eval-1-with_skill-run-1", "gone")]
    (iteration.folder / "feedback.json").write_text(json.dumps({"reviews": reviews, "status": "complete"}))
    page = visit(published(iteration))
    expect(page.locator("textarea").first).to_have_value("eval-1-with_skill-run-1")
    assert list(save(page, iteration)) == ["eval-1-with_skill-run-1", "gone"]


def test_what_a_model_wrote_stays_text(iteration, visit):
    answer = f"{HOSTILE}\n\n![x](https://example.invalid/x.png) [a](javascript:alert(1)) [b](../x) <iframe src=x>"
    run = Run("FP", answer=answer, evidence=HOSTILE, files={"<b>.html": READABLE, "__proto__/a.md": answer})
    cases = {HOSTILE: ([run], [Run(error=HOSTILE)])}
    page = visit(published(iteration, cases, assertions=[HOSTILE, "__proto__"], skill_name=HOSTILE))
    page.click("#wall button.fail")
    for part in (".eyebrow", "#cases", ".wall tbody th", "#evidence", "#arms .notice", "pre.content"):
        expect(page.locator(part).first).to_contain_text(READABLE)
    assert page.evaluate("window.hacked") is None
    expect(page.locator("main :is(img, iframe, script, b)")).to_have_count(0)
    assert {a.get_attribute("href") for a in page.locator(".rendered [href]").all()} == {"https://example.invalid"}
    press(page, "Confirm all")
    assert save(page, iteration)["eval-1/with_skill/run-1"][1] == {HOSTILE: False, "__proto__": True}


def test_a_partial_iteration_tells_errors_and_missing_runs_from_failures(iteration, visit):
    cases = {"a": (["F", "?", Run(error="The container was lost.")], ["P", None, None]), "b": ([None], [None])}
    page = visit(published(iteration, cases, stopped="Out of budget."))
    expect(page.locator("h1")).to_contain_text("Not every run was graded")
    labels = [mark.get_attribute("aria-label") for mark in page.locator("#case-0 .mark").all()]
    assert labels == ["failed", "undecided", "error", "passed", "not run", "not run"]
    for state, why in {"error": "The container was lost.", "missing": "Out of budget."}.items():
        page.click(f"#case-0 .{state}")
        expect(page.locator("#evidence")).to_contain_text(why)


def test_a_long_wall_is_filtered_and_reached_from_the_plot_and_the_findings(iteration, visit):
    cases = {f"fine-{n}": (["P"], ["F"]) for n in range(22)} | {name: (["F"], ["P"]) for name in ("hurt", "worse")}
    page = visit(published(iteration, cases))
    visible = page.locator(".wall > details:visible .name")
    page.select_option("#only", "hurt")
    expect(visible).to_have_text(["23 hurt", "24 worse"])
    page.fill("#search", "WORSE")
    expect(visible).to_have_text(["24 worse"])
    page.locator("#cases .plot a").last.click()
    expect(page.locator("#case-21 table")).to_be_in_viewport()
    page.get_by_text("Show the 2 cases").click()
    expect(visible).to_have_text(["23 hurt", "24 worse"])
    press(page, "Show all")
    expect(visible).to_have_count(24)


def test_a_narrow_screen_never_scrolls_sideways(workspace, visit, tmp_path):
    word = "unbroken" * 20
    cases = {word: ([Run("PF", answer=word, evidence=word, files={word: word})] * 5, ["FF"] * 5)}
    published(workspace.create(), cases)
    write_trigger_page(tmp_path, tuned({f"{word}{n}": {word: 1} for n in range(8)}))
    for folder in (published(workspace.create(), cases, workspace, assertions=[word, "b"], skill_name=word), tmp_path):
        assert visit(folder, width=360).evaluate("document.documentElement.scrollWidth") == 360


def test_the_theme_follows_the_system_until_it_is_switched(iteration, visit):
    light, dark = (visit(published(iteration), color_scheme=scheme) for scheme in ("light", "dark"))
    background = "getComputedStyle(document.body).backgroundColor"
    assert light.evaluate(background) != dark.evaluate(background)
    dark.click("#theme")
    assert light.evaluate(background) == dark.evaluate(background)


def test_tuning_shows_queries_by_rounds_and_the_description_diff(tmp_path, visit):
    rounds = {"Writes notes.": {"Do it": 0, "Not this": 3}, "Drafts notes.": {"Do it": 2, "Not this": None}}
    write_trigger_page(tmp_path, tuned(rounds))
    page = visit(tmp_path)
    assert page.locator("#description :is(del, ins)").all_inner_texts() == ["Writes", "Drafts"]
    assert page.locator(".queries .mark").all_inner_texts() == ["✗ 0/3", "~ 2/3", "✗ 3/3", "! n/a"]


@pytest.mark.parametrize(("rate", "verdict"), [(0.75, "fires 75% of the time"), (None, "there is no result")])
def test_triggering_gives_its_verdict_and_keeps_queries_as_text(tmp_path, visit, rate, verdict):
    result = triggered({HOSTILE: 3}, rate).model_copy(update={"description": f"{HOSTILE} \ud800"})
    write_trigger_page(tmp_path, result)
    page = visit(tmp_path)
    expect(page.locator("h1")).to_contain_text(verdict)
    for part in ("#description", "#queries"):
        expect(page.locator(part)).to_contain_text(READABLE)
