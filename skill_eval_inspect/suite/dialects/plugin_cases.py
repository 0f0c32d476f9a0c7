"""Reads a `claude plugin eval` case: a folder with `case.yaml` or `prompt.md`, and `graders/*.md`."""

from pathlib import Path

from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading import front_matter
from skill_eval_inspect.reading.documents import Document, Fields, Node, read_document, read_text
from skill_eval_inspect.suite import layout
from skill_eval_inspect.suite.configuring import require_beside
from skill_eval_inspect.suite.dialects import agent_keys, workspace_keys
from skill_eval_inspect.suite.dialects.case_reader import CaseReader, read_baseline_prompt, read_tags
from skill_eval_inspect.suite.dialects.draft import Draft
from skill_eval_inspect.suite.dialects.history import read_history
from skill_eval_inspect.suite.dialects.plugin_graders import read_grader
from skill_eval_inspect.suite.dialects.scaffolds import scaffold_commands
from skill_eval_inspect.text.quoting import located

_REMARKS = ("schema_version", "description", "plugins")
_NOT_SUPPORTED = {
    "artifact_publish": "publishing artifacts",
    "growthbook_overrides": "overriding Claude Code's feature flags",
}
_SET_BY_FLAG = {"runs": "--epochs", "model": "--model"}
_BODY_KEY = {"regex": "pattern", "llm": "criteria", "baseline": "criteria"}
_SHARED_READERS = (
    read_baseline_prompt,
    read_tags,
    agent_keys.read_limits,
    agent_keys.read_tools,
    agent_keys.read_env,
)
"""For the keys that our own cases write in the same way."""


def read_plugin_case(folder: Path, position: int, reader: CaseReader) -> Draft:
    """Never raises: a fault is left in the draft."""
    draft = reader.draft(Node({}, Document(folder / "prompt.md", ""), owner=f"case {folder.name}"), position)
    draft.id = folder.name
    with draft.notes.refusing():
        sections, body = _sections(folder, draft, reader.config)
        draft.node = sections[0].node
        _read_texts(sections, body, draft)
        with draft.notes.refusing():
            reader.add_mock_servers(draft, [home / "mocks" for home in _homes(folder, reader)])
        for fields in sections:
            _read_section(fields, folder, draft)
        if (file := folder / layout.SOLUTION_FILE).exists():
            require_beside(file, folder, reader.config)
            workspace_keys.add_solution(read_document(file), draft)
        for file in sorted(folder.glob("graders/*.md")):
            with draft.notes.refusing():
                header, text = _markdown(file, folder, reader.config)
                if header.value:
                    own = {"name": file.stem, _BODY_KEY.get(str(header.value.get("type")), "description"): text or None}
                    draft.assertions += read_grader(header.holding(own | header.value), folder, draft)
    if not any(assertion.counted for assertion in draft.assertions):
        # As in `claude plugin eval`, graders that are all a case has are scored in both arms.
        draft.assertions = [assertion.model_copy(update={"arm": None}) for assertion in draft.assertions]
    return draft


def _sections(folder: Path, draft: Draft, config: Config) -> tuple[list[Fields], str]:
    """The mappings that hold the case's keys, in the order in which they override each other, and prompt.md's body."""
    sections, body = [], ""
    if (file := folder / "case.yaml").exists():
        require_beside(file, folder, config)
        top = Fields(read_document(file).known_as(f"case {folder.name}"))
        for loss in top.node.document.losses():
            draft.notes.error(loss)
        sections = [top, *map(Fields, top.every("context", "execution"))]
    if (file := folder / "prompt.md").exists() or not sections:
        header, body = _markdown(file, folder, config)
        sections.append(Fields(header))
    return sections, body


def _markdown(file: Path, folder: Path, config: Config) -> tuple[Node, str]:
    require_beside(file, folder, config)
    header, body = front_matter.split(read_text(file), file)
    if body.strip().startswith("TODO: describe what"):
        raise InputError(f"{located(file)}: still holds the template's TODO. Write the case.")
    return front_matter.strict(header, file).known_as(f"case {folder.name}"), body.strip()


def _homes(folder: Path, reader: CaseReader) -> list[Path]:
    """The folders from the top of the suite down to the case's own. Each may have mocks."""
    tops = (reader.evals, reader.config.suite)
    top = next((top for top in tops if top and top != folder and folder.is_relative_to(top)), folder.parent)
    return [home for home in reversed((folder, *folder.parents)) if home.is_relative_to(top)]


def _read_texts(sections: list[Fields], body: str, draft: Draft) -> None:
    def last(key: str) -> str | None:
        return next(reversed([node.text() for fields in sections for node in fields.every(key)]), None)

    draft.id = last("name") or draft.id
    written = last("prompt")
    if not (prompt := body or written):
        raise draft.node.error("has no prompt. Write it in prompt.md, or as execution.prompt in case.yaml.")
    draft.values |= {
        "prompt": prompt,
        "system": last("append_system_prompt"),
        "expected_output": last("expected_outcome"),
    }


def _read_section(fields: Fields, folder: Path, draft: Draft) -> None:
    notes = draft.notes
    for read in _SHARED_READERS:
        with notes.refusing():
            read(fields, draft)
    for key, flag in _SET_BY_FLAG.items():
        if node := fields.first(key):
            notes.warn(node.say(f"is not used: {flag} sets it for every case."))
    for key, what in _NOT_SUPPORTED.items():
        if (node := fields.first(key)) and node.value is not False:
            notes.refusals.append(node.say(f"cannot be used: {what} is not supported. Remove the key."))
    with notes.refusing():
        read_history(fields, draft, folder)
    for node in fields.items("add_dirs"):
        with notes.refusing():
            draft.add_files(node, folder)
    with notes.refusing():
        if script := fields.first("scaffold_script"):
            draft.setup += scaffold_commands(script, folder, draft.finder)
    for node in fields.items("graders"):
        with notes.refusing():
            draft.assertions += read_grader(node, folder, draft)
    notes.unused(fields, _REMARKS)
