"""A Claude Code plugin: its manifest, and the parts that it declares."""

import os
import posixpath
from pathlib import Path

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.reading.documents import Fields, Node, read_document
from skill_eval_inspect.reading.walking import children
from skill_eval_inspect.skill.skill_file import safe_name, skill_file_in
from skill_eval_inspect.text.quoting import quoted

MANIFEST = ".claude-plugin/plugin.json"
_PART_FOLDERS = ("skills", "commands", "agents", "hooks")
_OTHER_PARTS = ("bin", "settings.json", "output-styles")


class Plugin(Frozen):
    name: str
    """Safe as a folder name."""
    folder: Path
    description: str = ""
    skill_files: tuple[Path, ...] = ()
    commands: tuple[str, ...] = ()
    subagents: tuple[str, ...] = ()
    hooks: bool = False
    mcp_servers: tuple[str, ...] = ()
    other_parts: tuple[str, ...] = ()
    """Its other files and folders that Claude Code acts on, such as the programs in `bin`."""
    evals: Path
    """The folder of its eval cases, which may not exist."""


def manifest_in(folder: Path) -> Path | None:
    """The manifest of the plugin whose root this folder is.

    Many other programs have a `plugin.json`, so one at the top counts only beside a plugin's usual folders, and
    never in a skill's own folder.
    """
    if os.path.lexists(folder / MANIFEST):
        return folder / MANIFEST
    if not os.path.lexists(folder / "plugin.json") or skill_file_in(folder):
        return None
    return folder / "plugin.json" if any((folder / name).is_dir() for name in _PART_FOLDERS) else None


def read_plugin(folder: Path) -> Plugin | None:
    """The plugin whose root this folder is, if it is one."""
    if not (file := manifest_in(folder)):
        return None
    manifest = Fields(read_document(file))
    homes = [folder / "skills", *_paths(folder, manifest.items("skills"))]
    skills = (skill_file_in(place) for home in homes for place in (home, *children(home)))
    experimental = [Fields(node) for node in manifest.every("experimental") if isinstance(node.value, dict)]
    evals = _paths(folder, [node for fields in experimental for node in fields.every("evals")])
    return Plugin(
        name=safe_name(manifest.text("name") or folder.name) or "plugin",
        folder=folder,
        description=manifest.text("description") or "",
        skill_files=tuple(dict.fromkeys(filter(None, skills))),
        commands=_markdown_names(folder, "commands", manifest),
        subagents=_markdown_names(folder, "agents", manifest),
        hooks=bool(_settings(folder, "hooks/hooks.json", manifest.items("hooks"), "hooks")),
        mcp_servers=tuple(_settings(folder, ".mcp.json", manifest.items("mcp_servers"), "mcpServers")),
        other_parts=tuple(name for name in _OTHER_PARTS if (folder / name).exists()),
        evals=evals[0] if evals else folder / "evals",
    )


def enclosing_plugin(skill: Path) -> Plugin | None:
    """The nearest plugin above a skill's folder, if the skill is one of its own."""
    root = next(filter(manifest_in, skill.parents), None)
    try:
        plugin = root and read_plugin(root)
    except InputError:
        # The skill can be evaluated alone. Whoever names the plugin is told what is wrong with it.
        return None
    return plugin if plugin and any(file.parent == skill for file in plugin.skill_files) else None


def _paths(folder: Path, entries: list[Node]) -> list[Path]:
    """The entries that are paths. Some keys also take the settings themselves, as a mapping."""
    paths = []
    for entry in entries:
        if not isinstance(entry.value, dict):
            path = posixpath.normpath(entry.text().removeprefix("${CLAUDE_PLUGIN_ROOT}/"))
            if f"{path}/".startswith(("/", "../")):
                raise entry.error(f"{quoted(entry.value)} leads outside the plugin. Give a path below its root.")
            paths.append(folder / path)
    return paths


def _markdown_names(folder: Path, key: str, manifest: Fields) -> tuple[str, ...]:
    """The commands or subagents. Those that the manifest lists replace the usual folder."""
    entries = manifest.items(key)
    places = _paths(folder, entries) if entries else [folder / key]
    files = (file for place in places for file in ([place] if place.is_file() else sorted(place.rglob("*.md"))))
    inline = (str(name) for entry in entries if isinstance(entry.value, dict) for name in entry.value)
    return tuple(dict.fromkeys([*(file.stem for file in files), *inline]))


def _settings(folder: Path, usual_file: str, entries: list[Node], wrapper: str) -> list[str]:
    """The names of the hook events or MCP servers, from the usual file and the manifest together."""
    files = [file for file in (folder / usual_file, *_paths(folder, entries)) if file.suffix == ".json"]
    tables = [read_document(file) for file in files if file.is_file()]
    tables += [entry for entry in entries if isinstance(entry.value, dict)]
    inner = (Fields(table).node.value.get(wrapper, table.value) for table in tables)
    return list(dict.fromkeys(str(name) for table in inner if isinstance(table, dict) for name in table))
