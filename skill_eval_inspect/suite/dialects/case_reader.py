"""Reads one case, in any dialect, into the one model."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from skill_eval_inspect.checks.assertions import Assertion, Claim
from skill_eval_inspect.checks.kinds import Contains
from skill_eval_inspect.checks.tools import TOOLS, canonical_tool, tool_names
from skill_eval_inspect.config.settings import Config, Limits
from skill_eval_inspect.reading import bounds
from skill_eval_inspect.reading.documents import Fields, Model, Node
from skill_eval_inspect.reading.globs import workspace_path
from skill_eval_inspect.reading.notes import Notes
from skill_eval_inspect.records.ids import CaseId
from skill_eval_inspect.suite.cases import Case, MockReply, SimulatedUser, Solution
from skill_eval_inspect.suite.dialects import names as dialects
from skill_eval_inspect.suite.dialects.assertion_reader import AssertionReader
from skill_eval_inspect.suite.dialects.setup_commands import is_command, writing
from skill_eval_inspect.suite.fixtures import FixtureFinder, Listed, Unrunnable, merged
from skill_eval_inspect.suite.layout import keys_of
from skill_eval_inspect.text.quoting import quoted
from skill_eval_inspect.text.suggestions import did_you_mean, nearest

EXECUTABLE = r"\w[\w.+-]{0,100}"
VARIABLE = r"[A-Za-z_][A-Za-z0-9_]*"
_NETWORK_TOOLS = ("WebFetch", "WebSearch", "mcp__")


@dataclass
class Draft:
    """A case before the suite as a whole has settled its id and what it must not see."""

    node: Node
    id: CaseId | None = None
    values: dict[str, Any] = field(default_factory=dict)
    position: int = 0
    files: list[Listed] = field(default_factory=list)
    setup: list[str] = field(default_factory=list)
    assertions: list[Assertion] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)

    def case(self, id: CaseId) -> Case:
        if len(self.assertions) > bounds.ASSERTIONS_PER_CASE:
            raise self.node.error(f"has more than {bounds.ASSERTIONS_PER_CASE:,} assertions. Split the case.")
        return Case(
            id=id,
            place=self.node.where,
            fixtures=merged(self.files, self.node),
            folders=tuple(folder for entry in self.files for folder in entry.folders),
            setup=tuple(self.setup),
            assertions=tuple(self.assertions),
            blocked=" ".join(self.obstacles) or None,
            **self.values,
        )


class CaseReader:
    def __init__(self, config: Config, notes: Notes) -> None:
        self.config, self.notes = config, notes
        self.finder = FixtureFinder(config, notes)
        self.assertions = AssertionReader(self.finder, notes)

    @contextmanager
    def part_of(self, draft: Draft) -> Iterator[None]:
        """A fault in one part of a case leaves the other parts to be read."""
        with self.notes.refusing():
            try:
                yield
            except Unrunnable as reason:
                draft.obstacles.append(str(reason))
                self.notes.error(str(reason))

    def read(self, node: Node, position: int, fallback_id: str | None = None) -> Draft:
        if isinstance(node.value, str):
            node = node.holding({"prompt": node.value})
        header = Fields(node.known_as(f"case {position}"))
        id, name = read_id(header.first(*dialects.ID)), header.text(*dialects.NAME)
        id = fallback_id if id is None else id
        node = node.known_as(f"case {position if id is None else str(id)[:60]}" + (f" {quoted(name)}" if name else ""))
        fields, draft = Fields(node), Draft(node, id, {"name": name and name.strip()}, position)
        fields.first(*dialects.ID), fields.first(*dialects.NAME)
        self._conversation(fields, draft)
        readers = (self._files, self._setup, self._expectations, self._limits, self._tools, self._user, self._mocks)
        for read in (*readers, self.shared_keys):
            with self.part_of(draft):
                read(fields, draft)
        self.notes.unused(fields, dialects.REMARKS)
        return draft

    def tools(self, node: Node, draft: Draft) -> None:
        names = tool_names(",".join(item.text() for item in node.items()))
        tools = []
        for name in names:
            tool = canonical_tool(name.partition("(")[0])
            if name.startswith(_NETWORK_TOOLS):
                with self.part_of(draft):
                    raise Unrunnable(node.say(f"needs {quoted(name)}, which the agent does not have."))
            elif tool not in TOOLS:
                self.notes.warn(node.say(f"names {quoted(name)}, which the agent lacks.{did_you_mean(name, TOOLS)}"))
            elif tool != "skill":
                tools.append(tool)
                if "(" in name:
                    self.notes.warn(node.say(f"narrows a tool with {quoted(name)}, but the agent gets all of {tool}."))
        draft.values["tools"] = tuple(dict.fromkeys(tools))

    def shared_keys(self, fields: Fields, draft: Draft) -> None:
        """Reads the keys that our cases and `claude plugin eval`'s write alike."""
        if tags := fields.items("tags"):
            draft.values["tags"] = tuple(dict.fromkeys(tag.prose().strip() for tag in tags))
        if denied := fields.items("disallowed_tools"):
            draft.values["disallowed_tools"] = tuple(tool_names(",".join(item.text() for item in denied)))
        if node := fields.first("env"):
            draft.values["env"] = _variables(node)
        if node := fields.first("solution"):
            draft.values["solution"] = self._solution(node)

    def _solution(self, node: Node) -> Solution:
        if isinstance(node.value, str) and self.finder.is_folder(node):
            node = node.holding({"files": [{"from": node.value, "to": "."}]})
        elif not isinstance(node.value, dict):
            return Solution(commands=tuple(step.text() for step in node.items()))
        fields = Fields(node)
        solution = Solution(
            files=merged(map(self.finder.entry, fields.items("files")), node),
            commands=tuple(step.text() for step in fields.items("commands")),
            answer=fields.text("answer"),
        )
        self.notes.unused(fields, advice='A solution has "files", "commands" and "answer".')
        return solution

    def _conversation(self, fields: Fields, draft: Draft) -> None:
        prompt = fields.first(*dialects.USER_MESSAGE)
        messages = [*([prompt] if prompt else []), *fields.items("turns")]
        if not messages:
            typed = nearest("prompt", keys_of(fields.node.value) - {"prompt"}, 0.75)
            fix = f"Rename {quoted(typed)}." if typed else "Add what a user would type."
            raise fields.node.error(f'has no "prompt". {fix}')
        first, *turns = (self._message(message) for message in messages)
        draft.values |= {"prompt": first, "turns": tuple(turns)}
        draft.values |= {
            "baseline_prompt": fields.text(*dialects.BASELINE_PROMPT),
            "system": fields.text(*dialects.SYSTEM),
        }

    def _message(self, node: Node) -> str:
        if isinstance(node.value, list) and all(isinstance(line, str) for line in node.value):
            if any(line.strip() for line in node.value):
                return "\n".join(node.value)
        elif isinstance(node.value, dict):
            fields = Fields(node)
            if fields.text("role") in (None, "user") and (text := fields.text(*dialects.PROMPT, "content", "user")):
                self.notes.unused(fields)
                return text
        return node.text()

    def _files(self, fields: Fields, draft: Draft) -> None:
        for entry in fields.items(*dialects.FILES):
            with self.part_of(draft):
                if "content" not in keys_of(entry.value):
                    draft.files.append(self.finder.entry(entry))
                    continue
                inline = Fields(entry)
                path, content = inline.text("to", "path", "name"), inline.first("content", blank=True)
                if not path:
                    raise entry.error('has "content" and no "path" to write it to.')
                try:
                    draft.setup.append(writing(workspace_path(path), content.prose() if content else ""))
                except ValueError as error:
                    raise entry.error(f"{error}.") from None

    def _setup(self, fields: Fields, draft: Draft) -> None:
        if not (node := fields.first("setup")):
            return
        steps, listed = node.items(), isinstance(node.value, list)
        prose = [step for step in steps if isinstance(step.value, dict | list) or not is_command(step.text(), listed)]
        if prose:
            draft.values["not_set_up"] = "\n".join(step.prose() for step in steps)
            self.notes.warn(
                prose[0].say("is prose, so the case runs without its setup. Write a list of shell commands.")
            )
        else:
            draft.setup += [step.text() for step in steps]

    def _expectations(self, fields: Fields, draft: Draft) -> None:
        expected = fields.every(*dialects.EXPECTED)
        if not _holds_only_names(fields.node.value.get("expect")):
            expected += fields.every("expect")
        context = "\n\n".join(node.prose() for node in expected if not isinstance(node.value, list))
        draft.values["expected_output"] = context or None
        positive = fields.items(*dialects.ASSERTIONS)
        positive += [item for node in expected if isinstance(node.value, list) for item in node.items()]
        required = fields.items(*dialects.REQUIRED_TEXTS)
        topics = [
            Claim(text=f"{verb}: {item.prose()}") for key, verb in dialects.TOPICS.items() for item in fields.items(key)
        ]
        if context and not positive and not required:
            draft.assertions.append(Claim(text=context.strip()))
        for negate, items in ((False, positive), (True, fields.items(*dialects.NEGATIVE_ASSERTIONS))):
            for item in items:
                with self.part_of(draft):
                    draft.assertions += self.assertions.read(item, negate)
        for negate, items in ((False, required), (True, fields.items(*dialects.FORBIDDEN_TEXTS))):
            for item in items:
                if isinstance(item.value, dict):
                    draft.assertions += self.assertions.read(item, negate)
                else:
                    draft.assertions.append(Contains(value=item.text(), negate=negate))
        draft.assertions += topics

    def _limits(self, fields: Fields, draft: Draft) -> None:
        draft.values["limits"] = self.config.limits
        self.flat_limits(fields, draft)
        if node := fields.first("limits"):
            own = self._record(node, Limits).model_dump(exclude_unset=True)
            draft.values["limits"] = draft.values["limits"].model_copy(update=own)

    def flat_limits(self, fields: Fields, draft: Draft) -> None:
        for key, ours in (("max_turns", "turns"), ("timeout_seconds", "seconds")):
            if node := fields.first(key):
                if not re.fullmatch(r"[1-9][0-9]{0,8}", node.text()):
                    raise node.error("must be a whole number above 0.")
                draft.values["limits"] = draft.values["limits"].model_copy(update={ours: int(node.value)})

    def _tools(self, fields: Fields, draft: Draft) -> None:
        if node := fields.first(*dialects.TOOLS, blank=True):
            self.tools(node, draft)

    def _user(self, fields: Fields, draft: Draft) -> None:
        if node := fields.first("user"):
            whole = node if isinstance(node.value, dict) else node.holding({"facts": node.value})
            draft.values["user"] = self._record(whole, SimulatedUser)

    def _mocks(self, fields: Fields, draft: Draft) -> None:
        if not (node := fields.first("mocks")):
            return
        mocks = draft.values["mocks"] = {}
        for name, value in Fields(node).node.value.items():
            replies = node.child(str(name), value)
            if not re.fullmatch(EXECUTABLE, str(name)):
                raise replies.error('must be the plain name of an executable, such as "gh".')
            whole = (
                item if isinstance(item.value, dict) else item.holding({"stdout": item.value})
                for item in replies.items()
            )
            mocks[str(name)] = tuple(self._record(reply, MockReply) for reply in whole) or (MockReply(),)

    def _record(self, node: Node, model: type[Model]) -> Model:
        """A small mapping of ours, in which an unknown key can only be a slip."""
        fields, values = Fields(node), {}
        for key, spec in model.model_fields.items():
            if item := fields.first(key, blank=True):
                values[key] = _as_text(key, item) if spec.annotation is str else item.value
        for unknown in fields.unused(dialects.REMARKS):
            known = did_you_mean(str(unknown.path[-1]), model.model_fields) or f" Use {', '.join(model.model_fields)}."
            raise unknown.error(f"is not a known key.{known}")
        return node.holding(values).parse(model)


def read_id(node: Node | None) -> CaseId | None:
    if node is None:
        return None
    return node.value if type(node.value) is int else node.text().strip()


def _variables(node: Node) -> dict[str, str]:
    variables = {}
    for name, value in Fields(node).node.value.items():
        variable = node.child(str(name), "" if value is None else value)
        if not re.fullmatch(VARIABLE, str(name)):
            raise variable.error("is not a variable's name. Use letters, digits and underscores.")
        variables[name] = variable.text()
    return variables


def _holds_only_names(value: object) -> bool:
    """Under `expect`, a bare word is the skill that should load, which is nothing for the grader."""
    items = value if isinstance(value, list) else [value]
    return all(not isinstance(item, dict | list) and re.fullmatch(r"[\w:-]+", str(item), re.ASCII) for item in items)


def _as_text(key: str, node: Node) -> str:
    """Arguments and facts may be lists; a mock's output may be the JSON that it prints."""
    if isinstance(node.value, list) and key in ("args", "facts"):
        return (" " if key == "args" else "\n").join(item.prose() for item in node.items())
    return node.prose()
