"""Finds the score and the runs that `validate --record` kept beside a suite."""

from pathlib import Path

from skill_eval_inspect.records.loading import read_model
from skill_eval_inspect.records.manifest import Recorded
from skill_eval_inspect.suite.cases import Suite
from skill_eval_inspect.suite.layout import SIDECAR


def read_recorded(suite: Suite, *, whole: bool) -> Recorded | None:
    """A `baseline_score` with no recorded runs beside it is used only when the `whole` suite is validated."""
    if recorded_file(suite).is_file():
        recorded = read_model(Recorded, recorded_file(suite))
        score = suite.baseline_score if suite.source.is_file() else recorded.score
        return recorded.model_copy(update={"score": score})
    return Recorded(score=suite.baseline_score) if whole and suite.baseline_score is not None else None


def recorded_file(suite: Suite) -> Path:
    return suite.source / f"suite{SIDECAR}" if suite.source.is_dir() else suite.source.with_suffix(SIDECAR)
