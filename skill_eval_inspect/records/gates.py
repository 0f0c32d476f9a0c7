"""The conditions that a result must meet for the command to exit with 0."""

from pydantic import ConfigDict, Field

from skill_eval_inspect.frozen import Frozen


class Gates(Frozen):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    min_pass_rate: float | None = Field(None, ge=0, le=1)
    min_lift: float | None = Field(None, ge=-1, le=1)
    min_trigger_score: float | None = Field(None, ge=0, le=1)
    no_regression: bool = False
