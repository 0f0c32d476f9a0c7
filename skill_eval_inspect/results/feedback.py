"""A reviewer's comments and verdicts, which `report.html` saves as `feedback.json` in the iteration's folder."""

from pydantic import Field

from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.loading import read_model
from skill_eval_inspect.results.iteration import Iteration


class Review(Frozen):
    run_id: str
    """The run's folder within the iteration, such as `eval-1-router/with_skill/run-2`."""
    feedback: str = ""
    verdicts: dict[str, bool] = Field(default_factory=dict)
    """The reviewer's own verdicts by assertion text, whether they confirm the grader's or correct it."""


class Feedback(Frozen):
    reviews: tuple[Review, ...] = ()


def read_feedback(iteration: Iteration) -> Feedback:
    path = iteration.folder / "feedback.json"
    return read_model(Feedback, path) if path.is_file() else Feedback()
