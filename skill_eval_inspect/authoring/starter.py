"""The files that a skill needs before its first run, and the rule for writing them: no one's work is overwritten."""

import json
import os
import re
from itertools import count
from pathlib import Path
from string import Template
from typing import NamedTuple

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.config.settings import CONFIG_FILE, Config, Packages
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.documents import read_text
from skill_eval_inspect.suite import layout
from skill_eval_inspect.suite.configuring import require_beside
from skill_eval_inspect.suite.loading import load_subject
from skill_eval_inspect.text.quoting import located

SUITE_FILE = "evals.json"
QUERIES_FILE = "trigger-eval.json"

_TEMPLATES = Path(__file__).parent / "templates"


class DraftFile(NamedTuple):
    path: Path
    is_used: bool
    """Whether commands find it without a flag. They do not when the skill already has a file of its own."""


def write_starter(config: Config) -> dict[Path, bool]:
    """Writes what is missing and overwrites nothing. Returns each file, and whether it is new."""
    evals = config.folder / layout.EVALS
    texts = {
        config.triggers or evals / QUERIES_FILE: _starter_text(QUERIES_FILE, config),
        config.suite or evals / SUITE_FILE: _starter_text(SUITE_FILE, config),
        config.source or config.folder / CONFIG_FILE: _config_text(config, Packages()),
        config.folder / "PERFORMANCE.md": _starter_text("PERFORMANCE.md", config),
    }
    return {path: create(path, text, config) for path, text in sorted((texts | _ignoring(config)).items())}


def write_draft(config: Config, name: str, current: Path | None, document: object) -> DraftFile:
    """Writes a drafted suite or set of queries in place of `current`, if that is missing or an untouched starter.

    `name` is SUITE_FILE or QUERIES_FILE. Beside the author's own file, the draft goes under evals/drafts/.
    """
    evals, text = config.folder / layout.EVALS, json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    path = current or evals / name
    if _replace_starter(path, text, {_starter_text(name, config)}, config):
        return DraftFile(path, is_used=True)
    spares = (evals / "drafts" / f"{Path(name).stem}-{number}.json" for number in count(1))
    return DraftFile(next(spare for spare in spares if create(spare, text, config)), is_used=False)


def write_packages(config: Config, packages: Packages) -> Path | None:
    """Writes a config that installs these packages. Returns None if the skill has a config of its own."""
    path = config.source or config.folder / CONFIG_FILE
    starters = {_starter_text(CONFIG_FILE, config), _config_text(config, Packages())}
    return path if _replace_starter(path, _config_text(config, packages), starters, config) else None


def packages_line(packages: Packages) -> str:
    lists = (f"{kind} = {json.dumps(names)}" for kind, names in packages if names)
    return f"packages = {{ {', '.join(lists)} }}"


def create(path: Path, content: str | bytes, config: Config) -> bool:
    """Writes a new file. Returns False if something is already there."""
    if os.path.lexists(path):
        return False
    require_beside(path, config.folder, config)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        raise InputError(f"{located(path)}: cannot be written: {error.strerror}.") from None
    return True


def _replace_starter(path: Path, text: str, starters: set[str], config: Config) -> bool:
    if path.is_file() and not path.is_symlink() and read_text(path) in starters:
        write_atomically(path, text)
        return True
    return create(path, text, config)


def _starter_text(name: str, config: Config) -> str:
    subject = load_subject(config)
    description = " ".join(subject.skills[0].description.split()) if subject.skills else ""
    purpose = re.split(r"(?<=[.!?])\s", description)[0].rstrip(".!?") or subject.name
    words = {"name": subject.name, "purpose": json.dumps(purpose, ensure_ascii=False)[1:-1]}
    return Template((_TEMPLATES / name).read_text("utf-8")).substitute(words)


def _config_text(config: Config, packages: Packages) -> str:
    """The starter config, with real lines in place of its examples where the skill needs something installed."""
    text = _starter_text(CONFIG_FILE, config)
    if packages != Packages():
        text = re.sub(r"(?m)^# packages = .*", lambda _: f"# Listed by a model.\n{packages_line(packages)}", text)
    return text


def _ignoring(config: Config) -> dict[Path, str]:
    """A .gitignore beside the workspace can be committed. Where there is one already, the workspace ignores itself."""
    beside, rule = config.workspace.parent / ".gitignore", f"/{config.workspace.name}/\n"
    if config.folder.is_relative_to(config.workspace):
        return {}
    if beside.is_file() and config.workspace.name not in beside.read_text("utf-8", "replace"):
        return {config.workspace / ".gitignore": "*\n"}
    return {beside: rule}
