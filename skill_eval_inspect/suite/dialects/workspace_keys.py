"""Reads the keys of a case that fill a workspace: `files`, `setup` and `solution`."""

import json

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.documents import Fields, Node
from skill_eval_inspect.reading.globs import workspace_path
from skill_eval_inspect.suite.cases import Solution
from skill_eval_inspect.suite.dialects import names as dialects
from skill_eval_inspect.suite.dialects.draft import Draft
from skill_eval_inspect.suite.fixtures import merged
from skill_eval_inspect.suite.kinds import keys_of
from skill_eval_inspect.text.shortening import shorten


def read_files(fields: Fields, draft: Draft) -> None:
    for entry in fields.items(*dialects.FILES):
        with draft.notes.refusing():
            if "content" in keys_of(entry.value):
                _read_inline_file(entry, draft)
            else:
                draft.add_files(entry)


def read_setup(fields: Fields, draft: Draft) -> None:
    """`setup` is a list of commands, or a mapping of `copy_test_files`, `files` and `commands`."""
    if not (node := fields.first("setup")):
        return
    if not isinstance(node.value, dict):
        draft.setup += _commands(node)
        return
    parts = Fields(node)
    if (copy := parts.first("copy_test_files")) and copy.truth():
        draft.add_files(copy.holding("."), node.document.file.parent)
    read_files(parts, draft)
    for commands in parts.every("commands"):
        draft.setup += _commands(commands if isinstance(commands.value, list) else commands.holding([commands.value]))
    only_remarks = len(parts.unused()) == len(node.value)
    for unknown in parts.unused(() if only_remarks else dialects.REMARKS):
        raise unknown.error('cannot be set up. Write "setup" as a list of shell commands, and put files under "files".')


def read_solution(fields: Fields, draft: Draft) -> None:
    if node := fields.first("solution"):
        add_solution(node, draft)


def add_solution(node: Node, draft: Draft) -> None:
    """A run does not use the solution, so a fault in it fails `lint` and does not stop the case."""
    try:
        draft.values["solution"] = _solution(node, draft)
    except InputError as fault:
        draft.notes.error(str(fault))


def _solution(node: Node, draft: Draft) -> Solution:
    """A folder, shell commands, or a mapping of `files`, `commands` and `answer`."""
    if isinstance(node.value, str) and draft.finder.folder(node):
        node = node.holding({"files": [{"from": node.value, "to": "."}]})
    elif not isinstance(node.value, dict):
        node = node.holding({"commands": node.value})
    parts = Fields(node)
    solution = Solution(
        files=merged(map(draft.finder.entry, parts.items("files")), node),
        commands=tuple(step.text() for step in parts.items("commands")),
        answer=parts.text("answer"),
    )
    draft.notes.unused(parts, advice='A solution has "files", "commands" and "answer".')
    return solution


def _commands(node: Node) -> list[str]:
    if not isinstance(node.value, list):
        example = json.dumps([shorten(node.text(), 60)], ensure_ascii=False)
        raise node.error(
            f"is one text, which could be a command or a description. If it is a command, write it as a list: "
            f'{example}. If not, write the commands that bring it about, or rename the key to "notes".'
        )
    for step in node.items():
        if isinstance(step.value, dict | list):
            raise step.error(f'must be a shell command, not {step.kind}. In YAML, quote a command that holds ": ".')
    return [step.text() for step in node.items()]


def _read_inline_file(entry: Node, draft: Draft) -> None:
    fields = Fields(entry)
    path, content = fields.text("to", "path", "name"), fields.first("content", blank=True)
    if not path:
        raise entry.error('has "content" and no "path" to write it to.')
    try:
        draft.inline_files[workspace_path(path)] = content.prose() if content else ""
    except ValueError as error:
        raise entry.error(f"{error}.") from None
