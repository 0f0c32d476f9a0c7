"""Finds a folder's SKILL.md, and makes a skill's name safe as a folder's."""

import re
from pathlib import Path

from skill_eval_inspect.reading.walking import children


def skill_file_in(folder: Path) -> Path | None:
    return next((child for child in children(folder) if child.name.lower() == "skill.md"), None)


def safe_name(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name).strip("-.").encode()[:200].decode(errors="ignore")
