"""Reads the keys of a case that say what is expected of the agent."""

from collections.abc import Sequence

from skill_eval_inspect.checks.assertions import Claim
from skill_eval_inspect.checks.kinds import Contains, ToolUsed
from skill_eval_inspect.reading.documents import Fields, Node
from skill_eval_inspect.suite.dialects import names as dialects
from skill_eval_inspect.suite.dialects.assertion_reader import AssertionReader
from skill_eval_inspect.suite.dialects.draft import Draft
from skill_eval_inspect.text.quoting import quoted


def read_expectations(fields: Fields, draft: Draft) -> None:
    expected = fields.every(*dialects.EXPECTED, "expect")
    context = "\n\n".join(node.prose() for node in expected if not isinstance(node.value, list))
    draft.values["expected_output"] = context or None
    positive = fields.items(*dialects.ASSERTIONS)
    positive += [item for node in expected if isinstance(node.value, list) for item in node.items()]
    required = fields.items(*dialects.REQUIRED_TEXTS)
    if context and not positive and not required:
        draft.assertions.append(Claim(text=context.strip()))
    add_assertions(positive, draft)
    add_assertions(fields.items(*dialects.NEGATIVE_ASSERTIONS), draft, negate=True)
    for negate, items in ((False, required), (True, fields.items(*dialects.FORBIDDEN_TEXTS))):
        for item in items:
            if isinstance(item.value, dict):
                add_assertions([item], draft, negate)
            else:
                with draft.notes.refusing():
                    draft.assertions.append(Contains(value=item.text(), negate=negate))
    for key, verb in dialects.TOPICS.items():
        draft.assertions += [Claim(text=f"{verb}: {item.prose()}") for item in fields.items(key)]
    for item in (item for node in expected if node.path[-1] == "expect" for item in node.items()):
        if isinstance(item.value, str) and item.value.isascii() and len(item.value.split()) == 1:
            raise item.error(
                f"{quoted(item.value)} could be a skill that should load, or a word in the answer. For a skill, make "
                'the case a trigger query. For a word, rename "expect" to "must_contain".'
            )


def read_expected_tools(fields: Fields, draft: Draft) -> None:
    for key, limit in (("expect_tools", None), ("reject_tools", 0)):
        for item in fields.items(key):
            draft.assertions.append(ToolUsed(tool=dialects.COPILOT_TOOLS.get(item.text(), item.text()), max=limit))
    if node := fields.first("expect_activation"):
        draft.assertions.append(ToolUsed(tool="skill", max=None if node.truth() else 0))


def add_assertions(items: Sequence[Node], draft: Draft, negate: bool = False) -> None:
    reader = AssertionReader(draft.finder, draft.notes)
    for item in items:
        with draft.notes.refusing():
            draft.assertions += reader.read(item, negate)
