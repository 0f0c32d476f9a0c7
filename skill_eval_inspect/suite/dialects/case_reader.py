"""Reads one case, in any dialect, into the one model."""

from collections.abc import Sequence
from pathlib import Path

from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.mcp_mocks.reader import read_mock_servers
from skill_eval_inspect.mcp_mocks.servers import MockServer
from skill_eval_inspect.reading.documents import Fields, Node
from skill_eval_inspect.reading.walking import real
from skill_eval_inspect.records.ids import CaseId
from skill_eval_inspect.skill.plugin import enclosing_plugin, read_plugin
from skill_eval_inspect.suite import layout
from skill_eval_inspect.suite.dialects import agent_keys, expectation_keys, workspace_keys
from skill_eval_inspect.suite.dialects import names as dialects
from skill_eval_inspect.suite.dialects.draft import Draft
from skill_eval_inspect.suite.dialects.history import read_history
from skill_eval_inspect.suite.fixtures import FixtureFinder
from skill_eval_inspect.suite.kinds import keys_of
from skill_eval_inspect.text.quoting import quoted
from skill_eval_inspect.text.suggestions import nearest


class CaseReader:
    """Reads the cases of one suite, which share what is found on disk."""

    def __init__(self, config: Config) -> None:
        self.config, self.finder, self.evals = config, FixtureFinder(config), layout.evals_folder(config.folder)
        self._servers: dict[tuple[Path, ...], tuple[MockServer, ...]] = {}

    def draft(self, node: Node, position: int) -> Draft:
        return Draft(node, self.finder, position, values={"limits": self.config.limits})

    def read(self, node: Node, position: int, fallback_id: str | None = None, shared: Sequence[Node] = ()) -> Draft:
        """Never raises: a fault is left in the draft. `shared` holds the assertions that the suite gives every case."""
        node = node.holding({"prompt": node.value}) if isinstance(node.value, str) else node
        draft = self.draft(node.known_as(f"case {position}"), position)
        draft.id = fallback_id
        with draft.notes.refusing():
            fields = _named(draft)
            for read in _KEY_READERS:
                with draft.notes.refusing():
                    read(fields, draft)
            expectation_keys.add_assertions(shared, draft)
            own = [self.finder.folder(item) or self._no_folder(item) for item in fields.items("mcp_mocks")]
            # Beside a SKILL.md, a folder called `mocks` is the skill's own.
            homes = [home for home in (self.evals, node.document.file.parent) if home != self.config.folder]
            self.add_mock_servers(draft, [*(home / "mocks" for home in dict.fromkeys(homes)), *own])
            draft.notes.unused(fields, dialects.REMARKS)
        return draft

    def add_mock_servers(self, draft: Draft, folders: Sequence[Path]) -> None:
        """Gives the case the MCP servers in these `mocks` folders. A later folder's mock replaces an earlier one's."""
        if not (found := tuple(real(folder) for folder in folders if any(folder.glob("*/*.md")))):
            return
        draft.read_from += found
        if found not in self._servers:
            plugin = read_plugin(self.config.folder) or enclosing_plugin(self.config.folder)
            self._servers[found] = read_mock_servers(
                found,
                self.finder.paths.boundary(real(draft.node.document.file)) or self.config.repository,
                draft.notes,
                plugin=plugin.name if plugin else None,
                declared=plugin.mcp_servers if plugin else (),
            )
        draft.values["mcp_servers"] = self._servers[found]

    def _no_folder(self, node: Node) -> Path:
        raise self.finder.paths.missing(node)


def read_id(node: Node | None) -> CaseId | None:
    if node is None:
        return None
    return node.value if type(node.value) is int else node.text().strip()


def read_tags(fields: Fields, draft: Draft) -> None:
    if tags := fields.items("tags"):
        draft.values["tags"] = tuple(dict.fromkeys(tag.prose().strip() for tag in tags))


def read_baseline_prompt(fields: Fields, draft: Draft) -> None:
    if prompt := fields.text(*dialects.BASELINE_PROMPT):
        draft.values["baseline_prompt"] = prompt


def _named(draft: Draft) -> Fields:
    """Reads the id and name, by which messages about the other keys then call the case."""
    header = Fields(draft.node)
    id, name = read_id(header.first(*dialects.ID)), header.text(*dialects.NAME)
    draft.id = draft.id if id is None else id
    draft.values["name"] = name and name.strip()
    label = f"case {draft.position if draft.id is None else str(draft.id)[:60]}"
    draft.node = draft.node.known_as(f"{label} {quoted(name)}" if name else label)
    fields = Fields(draft.node)
    for keys in (dialects.ID, dialects.NAME):
        fields.first(*keys)
    return fields


def _read_messages(fields: Fields, draft: Draft) -> None:
    draft.values["system"] = fields.text(*dialects.SYSTEM)
    prompt = fields.first(*dialects.USER_MESSAGE)
    messages = [*([prompt] if prompt else []), *fields.items("turns")]
    if not messages:
        typed = nearest("prompt", keys_of(fields.node.value) - {"prompt"}, 0.75)
        fix = f"Rename {quoted(typed)}." if typed else "Add what a user would type."
        raise fields.node.error(f'has no "prompt". {fix}')
    first, *turns = (_message(message, draft) for message in messages)
    draft.values |= {"prompt": first, "turns": tuple(turns)}


def _message(node: Node, draft: Draft) -> str:
    if isinstance(node.value, list) and all(isinstance(line, str) for line in node.value):
        if any(line.strip() for line in node.value):
            return "\n".join(node.value)
    elif isinstance(node.value, dict):
        fields = Fields(node)
        if fields.text("role") in (None, "user") and (text := fields.text(*dialects.PROMPT, "content", "user")):
            draft.notes.unused(fields)
            return text
    return node.text()


_KEY_READERS = (
    _read_messages,
    read_baseline_prompt,
    read_history,
    read_tags,
    workspace_keys.read_files,
    workspace_keys.read_setup,
    workspace_keys.read_solution,
    expectation_keys.read_expectations,
    expectation_keys.read_expected_tools,
    agent_keys.read_limits,
    agent_keys.read_tools,
    agent_keys.read_env,
    agent_keys.read_user,
    agent_keys.read_mocked_programs,
)
