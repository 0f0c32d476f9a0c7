"""What the tests of the page do again and again."""

from skill_eval_inspect.commands.publish import publish
from skill_eval_inspect.results.feedback import read_feedback_file
from tests.reports.builder import build

CASES = {"a": (["PF", "PP"], ["FF", "PF"]), "b": (["PP", "PP"], ["FF", "FP"])}


def published(iteration, cases=CASES, workspace=None, **options):
    publish(build(iteration, cases, **options), workspace)
    return iteration.folder


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).first.click()


def saved(folder):
    reviews = read_feedback_file(folder / "feedback.json").reviews
    return {review.run_id: (review.feedback, review.verdicts) for review in reviews}


def save(page, folder):
    """Downloads the feedback into the folder, and returns what it holds."""
    with page.expect_download() as download:
        press(page, "Save feedback")
    download.value.save_as(folder / download.value.suggested_filename)
    return saved(folder)
