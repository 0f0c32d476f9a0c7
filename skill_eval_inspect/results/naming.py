"""The words for arms and p-values that findings and reports share."""

from skill_eval_inspect.records.ids import OLD_SKILL, WITH_SKILL, WITHOUT_SKILL, ArmName
from skill_eval_inspect.records.manifest import Metadata


def arm_name(metadata: Metadata, arm: ArmName) -> str:
    """For a heading: "with skill", "new skill", "old skill"."""
    return "new skill" if arm == WITH_SKILL and metadata.baseline == OLD_SKILL else arm.replace("_", " ")


def in_arm(metadata: Metadata, arm: ArmName) -> str:
    """For the end of a sentence: "without the skill", "with the old skill (main)", "in the arm control"."""
    if arm == WITH_SKILL:
        return "with the new skill" if metadata.baseline == OLD_SKILL else "with the skill"
    if arm == OLD_SKILL:
        return f"with the old skill ({metadata.against})" if metadata.against else "with the old skill"
    return "without the skill" if arm == WITHOUT_SKILL else f"in the arm {arm}"


def in_both_arms(metadata: Metadata) -> str:
    if metadata.baseline == WITHOUT_SKILL:
        return "with and without the skill"
    return " and ".join(in_arm(metadata, arm) for arm in metadata.arms)


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
