"""The files that a skill needs before its first run."""

import json
import os
import re
from pathlib import Path
from string import Template

from skill_eval_inspect.config.settings import CONFIG_FILE, Config
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.suite import layout
from skill_eval_inspect.suite.configuring import require_beside
from skill_eval_inspect.suite.loading import load_subject
from skill_eval_inspect.text.quoting import located

_TEMPLATES = Path(__file__).parent / "templates"


def write_starter(config: Config) -> dict[Path, bool]:
    """Writes what is missing and overwrites nothing. Returns each file, and whether it is new."""
    subject, evals = load_subject(config), config.folder / layout.EVALS
    first = subject.skills[0]
    purpose = re.split(r"(?<=[.!?])\s", " ".join(first.description.split()))[0].rstrip(".!?") or first.name
    words = {"name": subject.name, "purpose": json.dumps(purpose, ensure_ascii=False)[1:-1]}
    files = {
        config.triggers or evals / "trigger-eval.json": "trigger-eval.json",
        config.suite or evals / "evals.json": "evals.json",
        config.source or config.folder / CONFIG_FILE: CONFIG_FILE,
        config.folder / "PERFORMANCE.md": "PERFORMANCE.md",
    }
    texts = {path: Template((_TEMPLATES / name).read_text("utf-8")).substitute(words) for path, name in files.items()}
    return {path: _create(path, text, config) for path, text in sorted((texts | _ignoring(config)).items())}


def _ignoring(config: Config) -> dict[Path, str]:
    """A .gitignore beside the workspace can be committed. Where there is one already, the workspace ignores itself."""
    beside, rule = config.workspace.parent / ".gitignore", f"/{config.workspace.name}/\n"
    if config.folder.is_relative_to(config.workspace):
        return {}
    if beside.is_file() and config.workspace.name not in beside.read_text("utf-8", "replace"):
        return {config.workspace / ".gitignore": "*\n"}
    return {beside: rule}


def _create(path: Path, text: str, config: Config) -> bool:
    if os.path.lexists(path):
        return False
    require_beside(path, config.folder, config)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"{located(path)}: cannot be written: {error.strerror}.") from None
    return True
