"""No feedback is lost, whether the page is opened as a file or through `report --open`."""

import json
from http.client import HTTPConnection

import pytest
from playwright.sync_api import expect

from skill_eval_inspect.commands.publish import archive_old, publish
from skill_eval_inspect.records.ids import RunId
from skill_eval_inspect.results.feedback import corrections
from skill_eval_inspect.results.history import visible_folder
from tests.reports.builder import Run, build
from tests.reports.pages import CASES, press, published, save, saved
from tests.support.skills import wait_until

OURS, THEIRS = "eval-1/with_skill/run-1", "eval-1/without_skill/run-1"


def write_feedback(folder, *reviews, **others):
    (folder / "feedback.json").write_text(json.dumps({"reviews": reviews, **others}))


def comment(page, arm="with_skill"):
    return page.locator(f"[data-arm={arm}] textarea")


@pytest.fixture
def visit_served(tabs):
    def open_report(server):
        page = tabs.new_page()
        with page.expect_response("**/feedback"):
            page.goto(server.address(server.secret))
        return page

    return open_report


@pytest.mark.browser
def test_a_draft_outlives_a_reload_a_regrade_and_archiving(workspace, visit):
    first = workspace.create()
    page = visit(published(first))
    page.locator("#case-0 tbody tr").last.locator(".mark").first.click()
    press(page.locator("#evidence"), "Correct to pass")
    press(page, "Confirm all")
    comment(page, "without_skill").fill("Too wordy </script>")
    page.reload()
    expect(page.locator("[data-review=corrected]")).to_have_count(1)
    published(first, CASES | {"b": (["PP", "PP"], ["FF", "FF"])}, analyzer_model="another")
    published(workspace.create())
    archive_old(workspace, keep=1)
    archived = visible_folder(workspace, 1)
    assert save(visit(archived), archived) == {
        OURS: ("", {"assertion 1": True, "assertion 2": True}),
        THEIRS: ("Too wordy </script>", {}),
    }
    expect(comment(visit(workspace.at(2).folder), "without_skill")).to_have_value("")


@pytest.mark.browser
def test_two_tabs_on_a_file_keep_each_others_changes(iteration, visit):
    one, other = visit(published(iteration)), visit(iteration.folder)
    comment(one).fill("From one tab.")
    comment(other, "without_skill").fill("From the other.")
    expect(comment(other)).to_have_value("From one tab.")
    assert save(one, iteration.folder) == {OURS: ("From one tab.", {}), THEIRS: ("From the other.", {})}


@pytest.mark.browser
def test_a_file_saved_elsewhere_is_merged_by_hand_or_when_the_page_is_rewritten(iteration, visit):
    page = visit(published(iteration))
    comment(page).fill("Mine.")
    write_feedback(iteration.folder, {"run_id": THEIRS, "feedback": "By hand.", "verdicts": {"assertion 1": True}})
    page.set_input_files("#merged", iteration.folder / "feedback.json")
    expect(comment(page, "without_skill")).to_have_value("By hand.")
    write_feedback(iteration.folder, {"run_id": OURS, "feedback": "A colleague's."})
    publish(iteration)
    page.reload()
    both = {OURS: ("A colleague's.\n\nMine.", {}), THEIRS: ("By hand.", {"assertion 1": True})}
    assert save(page, iteration.folder) == both
    comment(page).fill("Shorter.")
    publish(iteration)
    page.reload()
    expect(comment(page)).to_have_value("Shorter.")


@pytest.mark.browser
def test_skill_creators_feedback_is_shown_and_none_of_it_dropped(iteration, visit):
    reviews = [{"run_id": name, "feedback": name, "timestamp": "noon"} for name in ("eval-1-with_skill-run-1", "gone")]
    write_feedback(iteration.folder, *reviews, status="complete")
    page = visit(published(iteration))
    expect(comment(page)).to_have_value("eval-1-with_skill-run-1")
    save(page, iteration.folder)
    written = json.loads((iteration.folder / "feedback.json").read_text())
    assert (written["status"], written["reviews"]) == ("complete", [review | {"verdicts": {}} for review in reviews])


@pytest.mark.browser
def test_an_iteration_in_between_does_not_hide_feedback(workspace, visit):
    write_feedback(published(workspace.create()), {"run_id": OURS, "feedback": "Too wordy </script>"})
    published(workspace.create(), {"b": (["P"],)}, workspace)
    archive_old(workspace, keep=1)
    page = visit(published(workspace.create(), workspace=workspace))
    for place in ("#earlier", "[data-arm=with_skill]"):
        expect(page.locator(place)).to_contain_text("Too wordy </script>")


@pytest.mark.browser
def test_served_tabs_save_each_change_and_erase_nothing_even_across_archiving(workspace, serve, visit_served):
    folder = published(workspace.create())
    one, other = visit_served(serve(folder)), visit_served(serve(folder))
    comment(one).press_sequentially("Typos")
    comment(one).press("Backspace")
    wait_until(lambda: saved(folder) == {OURS: ("Typo", {})})
    published(workspace.create(), workspace=workspace)
    archive_old(workspace, keep=1)
    comment(other).fill("Slow")
    press(other, "Correct to pass")
    wait_until(lambda: saved(visible_folder(workspace, 1)) == {OURS: ("Typo\n\nSlow", {"assertion 2": True})})
    expect(comment(other)).to_have_value("Typo\n\nSlow")
    newest = visit_served(serve(workspace.at(2).folder))
    newest.click("#trend tbody a")
    expect(comment(newest)).to_have_value("Typo\n\nSlow")


@pytest.mark.browser
def test_a_change_that_cannot_be_saved_says_so_and_is_saved_later(iteration, serve, visit_served):
    page, file = visit_served(serve(published(iteration))), iteration.folder / "feedback.json"
    file.write_text("{ half edited")
    comment(page).fill("Kept.")
    expect(page.locator("#status")).to_contain_text("Not saved")
    expect(page.locator("#save")).to_be_visible()
    assert file.read_text() == "{ half edited"
    file.unlink()
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    wait_until(lambda: saved(iteration.folder) == {OURS: ("Kept.", {})})


def test_the_server_answers_only_those_who_have_its_address(iteration, serve):
    server = serve(published(iteration, {"a": ([Run("P", files={"a.html": "<script>"})],)}))

    def ask(path, method="GET", body=None, **headers):
        connection = HTTPConnection(*server.server_address)
        connection.request(method, path, body, headers)
        with connection.getresponse() as response:
            return response.status, response.headers, response.read()

    home, ticket = f"/{server.secret}/", f"/{server.ticket}/"
    assert server.server_address[0] == "127.0.0.1"
    assert [ask(path)[0] for path in ("/", "/feedback", f"{home}../iteration.json", ticket, ticket)] == [
        404,
        404,
        404,
        303,
        404,
    ]
    assert [ask(home)[0], ask(home, Host="example.invalid")[0]] == [200, 404]
    _, headers, content = ask(f"{home}files/{iteration.store.add(b'<script>')}")
    assert (headers["Content-Type"], content) == ("application/octet-stream", b"<script>")
    assert ask(f"{home}files/..")[0] == 409
    version = {"If-Match": ask(f"{home}feedback")[1]["ETag"]}
    assert ask("/feedback", "PUT", "{}", **version)[0] == 404
    assert ask(f"{home}feedback", "PUT", "{}")[0] == 412
    assert ask(f"{home}feedback", "PUT", '{"reviews": 3}', **version)[0] == 409
    assert not (iteration.folder / "feedback.json").exists()


def test_each_correction_that_cannot_be_used_has_its_reason(iteration):
    build(iteration, {"a": (["PF", Run(error="lost")],), "b": (["PF", "PF"],)})
    write_feedback(
        iteration.folder,
        {"run_id": "eval-1-with_skill-run-1", "verdicts": {"assertion 1": False, "assertion 2": True}},
        *(
            {"run_id": name, "verdicts": {"assertion 1": True}}
            for name in ("eval-1/with_skill/run-2", "eval-2/with_skill/run-1", "gone")
        ),
    )
    usable, unused = corrections(iteration, {RunId("eval-1", "with_skill", 1): ["assertion 1"]})
    assert usable == {RunId("eval-1", "with_skill", 1): {"assertion 1": False}}
    for correction, words in zip(
        unused, ["reworded", "in an error", "gone from the suite", "no such run"], strict=True
    ):
        assert words in correction.reason
