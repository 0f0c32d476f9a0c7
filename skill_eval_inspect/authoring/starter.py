"""The files that a skill needs before its first run, and the rule for writing them: no one's work is overwritten."""

import json
import os
import re
from itertools import count
from pathlib import Path
from string import Template
from typing import NamedTuple

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.authoring.init_report import InitReport
from skill_eval_inspect.config.settings import CONFIG_FILE, Config, Packages, Sandbox
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.documents import SUFFIXES
from skill_eval_inspect.reading.globs import is_glob
from skill_eval_inspect.suite import layout
from skill_eval_inspect.suite.configuring import require_beside
from skill_eval_inspect.suite.dependencies import needed_setup
from skill_eval_inspect.suite.loading import load_subject
from skill_eval_inspect.text.quoting import located

SUITE_FILE = "evals.json"
QUERIES_FILE = "trigger-eval.json"

_TEMPLATES = Path(__file__).parent / "templates"


class DraftFile(NamedTuple):
    path: Path
    is_used: bool
    """Whether commands find it without a flag. They do not when the skill already has a file of its own."""


def write_starter(config: Config) -> InitReport:
    """Writes what is missing, and overwrites nothing."""
    texts = {
        _queries_path(config): _starter_text(QUERIES_FILE, config),
        _suite_path(config): _starter_text(SUITE_FILE, config),
        config.source or config.folder / CONFIG_FILE: _config_text(config, Packages()),
        config.folder / "PERFORMANCE.md": _starter_text("PERFORMANCE.md", config),
    }
    is_new = {located(path): create(path, text, config) for path, text in sorted((texts | _ignoring(config)).items())}
    return InitReport(
        skill=load_subject(config).name,
        written=tuple(path for path in is_new if is_new[path]),
        kept=tuple(path for path in is_new if not is_new[path]),
        notes=config_advice(config, Packages()),
    )


def write_draft(config: Config, name: str, document: object) -> DraftFile:
    """Writes a drafted suite or set of queries where the skill has none, or only an untouched starter.

    `name` is SUITE_FILE or QUERIES_FILE. Beside the author's own file, the draft goes under evals/drafts/.
    """
    evals, text = layout.evals_folder(config.folder), json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    path = _suite_path(config) if name == SUITE_FILE else _queries_path(config)
    if _is_starter(path, {_starter_text(name, config)}):
        write_atomically(path, text)
        return DraftFile(path, is_used=True)
    if create(path, text, config):
        return DraftFile(path, is_used=True)
    spares = (evals / "drafts" / f"{Path(name).stem}-{number}.json" for number in count(1))
    return DraftFile(next(spare for spare in spares if create(spare, text, config)), is_used=False)


def has_own_config(config: Config) -> bool:
    """False if there is no config, or only an untouched starter in the skill's folder."""
    path = config.folder / CONFIG_FILE
    starters = {_starter_text(CONFIG_FILE, config), _config_text(config, Packages())}
    return config.source not in (None, path) or (os.path.lexists(path) and not _is_starter(path, starters))


def write_config(config: Config, packages: Packages) -> Path:
    """Writes a config that installs these packages, for a skill that has no config of its own."""
    path = config.folder / CONFIG_FILE
    write_atomically(path, _config_text(config, packages))
    return path


def config_advice(config: Config, packages: Packages) -> tuple[str, ...]:
    """The lines that the author's own config lacks, for these packages and the skill's dependencies."""
    if not config.source or not has_own_config(config):
        return ()
    lines = []
    together = Packages(
        **{kind: tuple(dict.fromkeys(own + dict(packages)[kind])) for kind, own in config.sandbox.packages}
    )
    if together != config.sandbox.packages:
        lines.append(_packages_line(together))
    if commands := needed_setup(config, load_subject(config)):
        lines.append(_skill_setup_line(commands))
    return tuple(f"In the sandbox table of {located(config.source)}, set {line}" for line in lines)


def _packages_line(packages: Packages) -> str:
    lists = (f"{kind} = {json.dumps(names)}" for kind, names in packages if names)
    return f"packages = {{ {', '.join(lists)} }}"


def _skill_setup_line(commands: tuple[str, ...]) -> str:
    return f"skill_setup = {json.dumps(commands, ensure_ascii=False)}"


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


def _suite_path(config: Config) -> Path:
    """Where the skill's suite is, or else where commands will look for it."""
    if not config.suite_sought:
        return config.suite or layout.evals_folder(config.folder) / SUITE_FILE
    if is_glob(str(sought := config.suite_sought)):
        raise InputError(
            f"The config looks for this skill's suite at {located(sought)}, which could be many places. "
            "Write the suite at one of them, or give the skill a skill-eval.toml of its own."
        )
    return sought if sought.suffix in SUFFIXES else sought / SUITE_FILE


def _queries_path(config: Config) -> Path:
    return config.triggers or layout.evals_folder(config.folder) / QUERIES_FILE


def _is_starter(path: Path, starters: set[str]) -> bool:
    return path.is_file() and not path.is_symlink() and path.read_text("utf-8", "replace") in starters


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
        text = re.sub(r"(?m)^# packages = .*", lambda _: f"# Listed by a model.\n{_packages_line(packages)}", text)
    if commands := needed_setup(config.model_copy(update={"sandbox": Sandbox()}), load_subject(config)):
        text = re.sub(r"(?m)^# skill_setup = .*", lambda _: _skill_setup_line(commands), text)
    return text


def _ignoring(config: Config) -> dict[Path, str]:
    """A .gitignore beside the workspace can be committed. Where there is one already, the workspace ignores itself."""
    beside, rule = config.workspace.parent / ".gitignore", f"/{config.workspace.name}/\n"
    if config.folder.is_relative_to(config.workspace):
        return {}
    if beside.is_file() and config.workspace.name not in beside.read_text("utf-8", "replace"):
        return {config.workspace / ".gitignore": "*\n"}
    return {beside: rule}
