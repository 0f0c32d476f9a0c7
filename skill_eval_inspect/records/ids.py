"""What cases, arms and runs are called."""

from typing import NamedTuple

CaseId = int | str

ArmName = str
WITH_SKILL, WITHOUT_SKILL, OLD_SKILL = "with_skill", "without_skill", "old_skill"


class RunId(NamedTuple):
    """One case, one arm, one epoch. As text it is the run's folder within its iteration."""

    case: str
    """The name of the case's folder."""
    arm: ArmName
    epoch: int

    def __str__(self) -> str:
        return f"{self.case}/{self.arm}/run-{self.epoch}"
