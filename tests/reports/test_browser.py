import pytest
from playwright.sync_api import expect

from skill_eval_inspect.commands.publish import publish
from skill_eval_inspect.records.preference import Choice, Pick
from skill_eval_inspect.records.steps import Step
from skill_eval_inspect.reports.comparison_page import write_comparison_page
from skill_eval_inspect.reports.embedding.contents import FILE_BYTES
from skill_eval_inspect.reports.trigger_page import write_trigger_page
from skill_eval_inspect.results.comparing import compare_cells
from skill_eval_inspect.results.feedback import read_feedback
from tests.reports.builder import HOSTILE, Run, build, call, png, triggered, tuned
from tests.reports.pages import press, published, save

pytestmark = pytest.mark.browser

SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"><script>top.hacked=1</script></svg>'
READABLE = HOSTILE.partition("\x00")[0].strip()


def test_the_page_reads_from_the_verdict_down_to_the_trend(workspace, visit):
    published(workspace.create())
    page = visit(published(workspace.create(), workspace=workspace))
    expect(page.locator("h1")).to_contain_text("a lift of +0.62")
    assert page.locator("h2").all_inner_texts() == ["Findings", "Lift by case", "Assertions", "Runs", "Trend"]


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
    left.get_by_role("button", name="Source").last.click()
    expect(left).to_contain_text("**done**")
    assert page.evaluate("window.hacked") is None


def test_the_page_opens_on_the_run_that_failed_and_next_follows_the_order_shown(iteration, visit):
    cases = {"full": (["P"] * 3, ["P"] * 3), "flaky": (["P", "F", "P"], ["F"] * 3), "zero": (["F"] * 3, ["F"] * 3)}
    page = visit(published(iteration, cases))
    order = ["3 zero", "2 flaky", "1 full"]
    for listed in (".by-case tbody th", ".wall .name", "#pick option"):
        assert page.locator(listed).all_text_contents() == order
    expect(page.locator("#prompt")).to_have_text("Please do zero.")
    press(page, "Next")
    assert page.locator("#arms h3 ~ [aria-pressed=true]").all_inner_texts() == ["2: 0%", "1: 0%"]


def test_the_failing_filter_finds_a_failed_check_in_an_ungraded_run_and_next_keeps_to_it(iteration, visit):
    cases = {f"fine-{n}": (["PP"],) for n in range(5)} | {"ungraded": (["F?"],), "failed": (["FP"],)}
    page = visit(published(iteration, cases))
    page.select_option("#only", "failing")
    expect(page.locator(".wall > details:visible .name")).to_have_text(["7 failed", "6 ungraded"])
    press(page, "Next")
    expect(page.locator("#prompt")).to_have_text("Please do ungraded.")


def test_a_run_shows_every_step_and_its_evidence_leads_to_the_step_and_the_file(iteration, visit):
    steps = [
        Step(kind="agent", text="I will run the tests."),
        call("npm test", "2 failing", failed=True),
        Step(kind="user", turn=2, text="Now commit."),
        call("git commit", "nothing to commit", turn=2, subagent="committer"),
    ]
    files = {f"src/{n}.js": f"file {n}" for n in range(20)}
    cites = {"step": 4, "file": "src/7.js"}
    run = Run("F", steps=steps, files=files, cites=cites, prompt="Use the skill. Do a.", shown="All that it read.")
    page = visit(published(iteration, {"a": ([run],)}))
    expect(page.locator(".steps .turn")).to_have_text(["Turn 1", "Turn 2"])
    expect(page.locator(".steps [data-step]")).to_contain_text(["I will run", "2 failing", "Now commit.", "committer"])
    expect(page.locator(".steps .failed .tag")).to_have_text("failed")
    page.click("#wall button.fail")
    for link, revealed in {"Step 4": "nothing to commit", "src/7.js": "file 7"}.items():
        press(page.locator("#evidence"), link)
        expect(page.get_by_text(revealed, exact=True)).to_be_in_viewport()
    for summary, text in {"as this arm got it": run.prompt, "What the grader was shown": run.shown}.items():
        page.get_by_text(summary).click()
        expect(page.get_by_text(text)).to_be_visible()


def test_a_document_has_its_pages_beside_its_text_and_every_file_downloads(iteration, visit):
    files = {"book.xlsx": b"PK\0\xff", "notes.txt": "caf\xe9\r\n\x1b", "chart.png": png()}
    run = Run("P", files=files, pictures={"book.xlsx": {"page 1": png(900, 600)}}, documents={"book.xlsx": "A1: 42"})
    page = visit(published(iteration, {"a": ([run],)}))
    book = page.locator("[data-file='book.xlsx']")
    picture, text = book.locator("img").bounding_box(), book.get_by_text("A1: 42").bounding_box()
    assert picture["x"] + picture["width"] < text["x"]
    book.locator("img").click()
    assert page.locator("dialog img").bounding_box()["width"] == 900
    page.keyboard.press("Escape")
    for name, content in files.items():
        with page.expect_download() as download:
            press(page.locator(f"[data-file='{name}']"), "Download")
        assert download.value.suggested_filename == name
        assert download.value.path().read_bytes() == (content.encode() if isinstance(content, str) else content)


def test_files_too_large_for_the_page_come_from_the_folder_and_run_no_script(iteration, tabs):
    padding = b" " * FILE_BYTES
    files = {
        "big.png": png() + padding,
        "big.html": b"<!doctype html><script>document.title = 'ran'</script>" + padding,
    }
    page = tabs.new_page()
    page.goto((published(iteration, {"a": ([Run("P", files=files)],)}) / "report.html").as_uri())
    expect(page.locator(".picture img")).to_have_js_property("naturalWidth", 40)
    page.locator("[data-file='big.html']").get_by_text("Download").click()
    page.wait_for_timeout(300)
    assert page.title() != "ran"


def test_the_author_chooses_blind_and_then_sees_the_arms_and_the_graders_choice(iteration, visit):
    build(iteration, {"a": ([Run(answer="Polished.")] * 2, [Run(answer="Rough.")] * 2)}, prefer=True)
    for epoch, winner in enumerate(("with_skill", None), 1):
        pick = Pick(first="with_skill", picked=winner, reason="It reads well.")
        iteration.add_choice("eval-1", Choice(case_id=1, epoch=epoch, winner=winner, picks=[pick]))
    publish(iteration)
    page = visit(iteration.folder)
    expect(page.locator("#preference .legend > span")).to_contain_text(["With skill 1", "Tie 1", "Without skill 0"])
    press(page, "Choose blind")
    dialog = page.locator("dialog")
    assert "skill" not in dialog.inner_html()
    side = dialog.locator(".card", has_text="Polished.").locator("h3").inner_text()[-1]
    press(dialog, f"{side} is better")
    expect(dialog).to_contain_text("You chose: with skill.The grader chose: with skill.")
    press(dialog, "Next pair")
    press(dialog, "Neither is better")
    press(dialog, "Close")
    expect(page.locator("#tally")).to_contain_text("agrees on 2 of 2 pairs")
    save(page, iteration.folder)
    assert read_feedback(iteration).preferences == {"eval-1/run-1": "with_skill", "eval-1/run-2": "tie"}


def test_what_a_model_wrote_stays_text(iteration, visit):
    answer = f"{HOSTILE}\n\n![x](https://example.invalid/x.png) [a](javascript:alert(1)) [b](../x) <iframe src=x>"
    run = Run(
        "FP",
        answer=answer,
        evidence=HOSTILE,
        steps=[call(HOSTILE, HOSTILE, failed=True)],
        files={"<b>.html": READABLE, "__proto__/a.md": answer},
    )
    cases = {HOSTILE: ([run], [Run(error=HOSTILE)])}
    page = visit(published(iteration, cases, assertions=[HOSTILE, "__proto__"], skill_name=HOSTILE))
    page.click("#wall button.fail")
    for part in (".eyebrow", "#cases", ".wall tbody th", "#evidence", "#arms .notice", "pre.content", ".steps .result"):
        expect(page.locator(part).first).to_contain_text(READABLE)
    assert page.evaluate("window.hacked") is None
    expect(page.locator("main :is(img, iframe, script, b)")).to_have_count(0)
    assert {a.get_attribute("href") for a in page.locator(".rendered [href]").all()} == {"https://example.invalid"}
    press(page, "Confirm all")
    assert save(page, iteration.folder)["eval-1/with_skill/run-1"][1] == {HOSTILE: False, "__proto__": True}


def test_a_partial_iteration_tells_errors_and_missing_runs_from_failures(iteration, visit):
    cases = {"a": (["F", "?", Run(error="The container was lost.")], ["P", None, None]), "b": ([None], [None])}
    page = visit(published(iteration, cases, stopped="Out of budget."))
    expect(page.locator("h1")).to_contain_text("runs missing")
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
        page = visit(folder, width=360)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        for link in page.locator("nav a").all():
            expect(link).to_be_in_viewport(ratio=1)


def test_the_theme_follows_the_system_until_it_is_switched(iteration, visit):
    light, dark = (visit(published(iteration), color_scheme=scheme) for scheme in ("light", "dark"))
    background = "getComputedStyle(document.body).backgroundColor"
    assert light.evaluate(background) != dark.evaluate(background)
    dark.click("#theme")
    assert light.evaluate(background) == dark.evaluate(background)


def test_a_comparison_plots_each_cell_and_links_to_its_report(workspace, visit):
    cells = [
        publish(build(workspace.create(), {"a": ([marks] * 2, ["FF"] * 2)}, executor_model=model))
        for model, marks in {HOSTILE: "PP", "small": "PF"}.items()
    ]
    write_comparison_page(workspace.folder / "compare-1", compare_cells(1, cells))
    page = visit(workspace.folder / "compare-1", width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator(".cells tbody tr")).to_contain_text([READABLE, "small"])
    best, other = (point.bounding_box() for point in page.locator("#plot circle.treated").all())
    assert best["y"] < other["y"]
    assert page.locator(".differing .mark").all_inner_texts() == ["100%", "50%"]
    assert page.get_by_role("link", name="small").get_attribute("href") == "../iteration-2/report.html"


def test_tuning_leads_with_both_descriptions_the_next_step_and_the_deciding_queries(tmp_path, visit):
    rounds = {"Writes notes.": {"Do it": 0, "Not this": 3}, "Drafts notes.": {"Do it": 2, "Not this": None}}
    write_trigger_page(tmp_path / "tune-3", tuned(rounds).model_copy(update={"skill_path": "/my skill"}))
    page = visit(tmp_path / "tune-3")
    assert page.locator(".description:visible").all_inner_texts() == list(rounds)
    command = f"skill-eval tune '/my skill' --workspace {tmp_path} --apply --iter 3"
    expect(page.locator("#next pre")).to_have_text(command)
    assert page.locator("#deciding .mark").all_inner_texts() == ["✗ 0/3", "~ 2/3"]
    assert page.locator("h2").last.inner_text() == "Queries by round"
    assert page.locator("#description :is(del, ins)").all_inner_texts() == ["Writes", "Drafts"]
    assert page.locator("#queries .queries .mark").all_inner_texts() == ["✗ 0/3", "~ 2/3", "✗ 3/3", "! n/a"]


@pytest.mark.parametrize(("rate", "verdict"), [(0.75, "fires 75% of the time"), (None, "there is no result")])
def test_triggering_gives_its_verdict_and_keeps_queries_as_text(tmp_path, visit, rate, verdict):
    result = triggered({HOSTILE: 3}, rate).model_copy(update={"description": f"{HOSTILE} \ud800"})
    write_trigger_page(tmp_path, result)
    page = visit(tmp_path)
    expect(page.locator("h1")).to_contain_text(verdict)
    for part in ("#description", "#queries"):
        expect(page.locator(part)).to_contain_text(READABLE)
