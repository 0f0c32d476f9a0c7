"""Loads a config, skill, suite or trigger queries. Bad input raises an InputError with the place and the fix."""

from pathlib import Path

from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.notes import Notes
from skill_eval_inspect.reading.walking import children
from skill_eval_inspect.skill.plugin import enclosing_plugin, manifest_in, read_plugin
from skill_eval_inspect.skill.skill import Skill, Subject, read_skill
from skill_eval_inspect.skill.skill_file import skill_file_in
from skill_eval_inspect.suite import layout
from skill_eval_inspect.suite.cases import Suite, Triggers
from skill_eval_inspect.suite.configuring import load_config, require_beside
from skill_eval_inspect.suite.dialects.suite_reader import read_suite
from skill_eval_inspect.suite.dialects.trigger_reader import read_triggers
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.quoting import located, quoted

__all__ = ["load_config", "load_subject", "load_suite", "load_triggers", "skill_files"]


def load_subject(config: Config) -> Subject:
    """The skill or plugin in the config's folder, with its companions."""
    files = skill_files(config)
    skills = tuple(_read(file, config) for file in files)
    companions = tuple(_companion(folder, config) for folder in dict.fromkeys(config.companions))
    companions = tuple(companion for companion in companions if companion.file not in files)
    by_name: dict[str, Skill] = {}
    for skill in (*skills, *companions):
        if (twin := by_name.setdefault(skill.name, skill)) is not skill:
            raise InputError(
                f"{located(skill.file)}: {located(twin.file)} is also named {quoted(skill.name)}. Rename one."
            )
    plugin = read_plugin(config.folder)
    return Subject(
        name=plugin.name if plugin and files != [config.skill_file] else skills[0].name,
        folder=config.folder,
        skills=skills,
        companions=companions,
        plugin=plugin,
        enclosing_plugin=None if plugin else enclosing_plugin(config.folder),
    )


def load_suite(config: Config | str | Path = ".") -> Suite:
    """The suite of a config, or of the skill at a path. A case that cannot run is there, with `blocked` set."""
    notes = Notes()
    suite = read_suite(config if isinstance(config, Config) else load_config(config), notes)
    notes.raise_refusals()
    return suite


def load_triggers(config: Config) -> Triggers:
    notes = Notes()
    triggers = read_triggers(config, notes)
    notes.raise_refusals()
    return triggers


def skill_files(config: Config) -> list[Path]:
    """The SKILL.md files under test."""
    files = [config.skill_file] if config.skill_file.exists() else layout.plugin_skills(config.folder)
    if not files and not manifest_in(config.folder):
        homes = (config.folder, config.folder / "skills", config.folder / ".claude/skills")
        near = [located(child) for home in homes for child in children(home) if skill_file_in(child)]
        fix = (
            f"Name one of the skills in it: {listing(near)}." if near else "Name the skill's folder or a plugin's root."
        )
        raise InputError(f"{located(config.folder)}: no {config.skill_file.name} here. {fix}")
    return files


def _read(file: Path, config: Config) -> Skill:
    require_beside(file, config.folder, config)
    return read_skill(file)


def _companion(folder: Path, config: Config) -> Skill:
    if file := folder if folder.is_file() else skill_file_in(folder):
        require_beside(file, folder, config)
        return read_skill(file)
    where = located(config.source or config.folder)
    raise InputError(f"{where}: the companion {located(folder)} has no SKILL.md. Name a sibling skill's folder.")
