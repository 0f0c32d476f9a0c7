"""Turns what is unfair in a case into findings, each with the edits that would fix it."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

from skill_eval_inspect.authoring.audit_report import AuditFinding, FaultKind, FileCopy
from skill_eval_inspect.authoring.editing import Edit, ReplaceItem, SetKey
from skill_eval_inspect.authoring.review import CaseReview, CaseUnderReview
from skill_eval_inspect.checks.assertions import Assertion, Claim
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.reading import front_matter
from skill_eval_inspect.reading.documents import Fields, Node, read_document, read_text
from skill_eval_inspect.reading.notes import Notes
from skill_eval_inspect.records.ids import WITH_SKILL
from skill_eval_inspect.suite import layout
from skill_eval_inspect.suite.cases import Case
from skill_eval_inspect.suite.dialects import names
from skill_eval_inspect.suite.dialects.assertion_reader import AssertionReader
from skill_eval_inspect.suite.dialects.case_reader import CaseReader
from skill_eval_inspect.suite.kinds import keys_of
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.quoting import quoted

COPIES_FOLDER = f"{layout.EVALS}/files/from-skill"


@dataclass(frozen=True)
class Repair:
    finding: AuditFinding
    file: Path | None = None
    edits: tuple[Edit, ...] = ()
    copies: tuple[FileCopy, ...] = ()


class Repairer:
    """Drafts the edits. It finds where a case's values are written by reading the suite's files again."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._reader = CaseReader(config)
        self._documents: dict[Path, Node] = {}

    def repairs(self, reviewed: CaseUnderReview, review: CaseReview) -> Iterator[Repair]:
        """With no model, pass an empty review: what the suite alone shows is still found."""
        case, baseline_prompt = reviewed.case, review.baseline_prompt.strip()
        if reviewed.needs_baseline_prompt or (baseline_prompt and not case.baseline_prompt):
            yield self._baseline_prompt(reviewed, baseline_prompt)
        reworded = {one.turn: one.text.strip() for one in review.reworded_turns}
        for number in reviewed.turns_to_reword:
            yield self._turn(case, case.turns[number - 1], reworded.get(number))
        if reviewed.excluded_otherwise:
            yield self._repair(case, "names_skill", reviewed.excluded_otherwise)
        if reviewed.own_files:
            yield self._own_files(reviewed, review.skill_only_files)
        skill_only = [a for n, a in enumerate(case.assertions, 1) if n in review.skill_only_assertions and a.counted]
        yield from self._skill_only(case, skill_only)
        for number, parts in {one.assertion: one.parts for one in review.compound_assertions}.items():
            if isinstance(claim := case.assertions[number - 1], Claim) and claim not in skill_only:
                yield self._compound(case, claim, [part.strip() for part in parts if part.strip()])
        if review.missing_inputs:
            missing = listing(map(quoted, review.missing_inputs))
            message = f'The prompt refers to {missing}, which the case does not supply. Add it to "files" or "setup".'
            yield self._repair(case, "missing_input", message)

    def _baseline_prompt(self, reviewed: CaseUnderReview, prompt: str) -> Repair:
        node, case = self._node_of(reviewed.case), reviewed.case
        effect = "the case is left out of the lift" if reviewed.needs_baseline_prompt else "the comparison is unfair"
        message = (
            f"The prompt names the skill, which the baseline does not have, so {effect}. "
            'Add a "baseline_prompt" that asks for the same in plain words.'
        )
        if not (node and prompt):
            return self._repair(case, "names_skill", message)
        written = Fields(node).first(*names.USER_MESSAGE)
        edit = SetKey(node.path, "baseline_prompt", prompt, after=str(written.path[-1]) if written else None)
        return self._repair(case, "names_skill", message, edit)

    def _turn(self, case: Case, turn: str, reworded: str | None) -> Repair:
        message = f"The turn {quoted(turn)} names the skill, so the case is left out of the lift. Reword it."
        node = self._node_of(case)
        edits: list[Edit] = []
        for item in Fields(node).items("turns") if node and reworded else ():
            if item.value == turn:
                edits.append(ReplaceItem(item.path, [reworded]))
            elif isinstance(item.value, dict):
                edits += [SetKey(item.path, key, reworded) for key, value in item.value.items() if value == turn]
        return self._repair(case, "names_skill", message, *edits)

    def _own_files(self, reviewed: CaseUnderReview, skill_only: list[str]) -> Repair:
        """The task's input is copied, so that both arms get it. The skill's instructions and tools are unlisted."""
        case, unlisted = reviewed.case, set(reviewed.own_files) & set(skill_only)
        edits: list[Edit] = []
        copies: list[FileCopy] = []
        node = self._node_of(case)
        for files in Fields(node).every(*names.FILES) if node else ():
            replacements = {}
            for entry in files.items():
                fixtures = () if "content" in keys_of(entry.value) else self._reader.finder.entry(entry).fixtures
                if any(fixture.to in reviewed.own_files for fixture in fixtures):
                    kept = {
                        fixture.to: self._copy(fixture.source) for fixture in fixtures if fixture.to not in unlisted
                    }
                    replacements[entry.path] = [{"from": copy.to, "to": to} for to, copy in kept.items()]
                    copies += kept.values()
            if isinstance(files.value, list) and all(replacements.values()):
                edits += [ReplaceItem(path, values) for path, values in replacements.items()]
            elif replacements:
                values = [value for entry in files.items() for value in replacements.get(entry.path, [entry.value])]
                edits.append(SetKey(files.path[:-1], str(files.path[-1]), values))
        message = (
            f"It lists the skill's own {listing(map(quoted, reviewed.own_files))} as a fixture, so the case is not "
            'in the lift. List a copy of what both arms need, and take out of "files" what only the skill needs.'
        )
        return self._repair(case, "skill_file_as_fixture", message, *edits, copies=tuple(copies))

    def _copy(self, source: Path) -> FileCopy:
        relative = os.path.relpath(source, self._config.folder)
        return FileCopy(source=relative, to=f"{COPIES_FOLDER}/{relative.replace('../', '')}")

    def _skill_only(self, case: Case, assertions: list[Assertion]) -> Iterator[Repair]:
        if assertions and all(assertion in assertions for assertion in case.assertions if assertion.counted):
            message = "Only the skill's own tools can meet any of its assertions. Add one about the result."
            yield self._repair(case, "skill_only_assertion", message)
            return
        for assertion in assertions:
            message = (
                f"Only the skill's own tools can meet {quoted(assertion.label)}, so it adds to the lift even when both "
                f'arms do equal work. Give it "arm": "{WITH_SKILL}".'
            )
            edits: list[Edit] = []
            if (node := self._assertion_node(case, assertion)) and isinstance(node.value, str):
                edits = [ReplaceItem(node.path, [{"text": node.value, "arm": WITH_SKILL}])]
            elif node and self._read(node.holding(node.value | {"arm": WITH_SKILL}), assertion.negate)[0].arm:
                edits = [SetKey(node.path, "arm", WITH_SKILL)]
            yield self._repair(case, "skill_only_assertion", message, *edits)

    def _compound(self, case: Case, claim: Claim, parts: list[str]) -> Repair:
        message = f"{quoted(claim.label)} makes {len(parts)} claims, so half right scores as wrong. Write one in each."
        if not (node := self._assertion_node(case, claim)):
            whole = self._node_of(case)
            # A case with no assertions is graded on its expected output, which becomes context once it has some.
            if whole and claim.text == (case.expected_output or "").strip() and "assertions" not in Fields(whole):
                return self._repair(case, "compound_assertion", message, SetKey(whole.path, "assertions", parts))
            return self._repair(case, "compound_assertion", message)
        keys = node.value if isinstance(node.value, dict) else {}
        prose = next((key for key, value in keys.items() if str(value).strip() == claim.text), None)
        values = [keys | {prose: part} if prose else part for part in parts]
        return self._repair(case, "compound_assertion", message, ReplaceItem(node.path, values))

    def _assertion_node(self, case: Case, assertion: Assertion) -> Node | None:
        """The list item that stands for this assertion and no other."""
        if not (node := self._node_of(case)) or node.document.file.name in layout.CASE_FILES:
            return None
        fields = Fields(node)
        for negate, keys in ((False, (*names.ASSERTIONS, *names.EXPECTED)), (True, names.NEGATIVE_ASSERTIONS)):
            for item in (
                item for found in fields.every(*keys) if isinstance(found.value, list) for item in found.items()
            ):
                if isinstance(item.value, str | dict) and self._read(item, negate) == [assertion]:
                    return item
        return None

    def _read(self, node: Node, negate: bool) -> list[Assertion]:
        return AssertionReader(self._reader.finder, Notes()).read(node, negate)

    def _node_of(self, case: Case) -> Node | None:
        """The mapping in which the case is written, if it is one."""
        if not case.origin:
            return None
        file, path = case.origin
        if file not in self._documents:
            is_markdown = file.suffix == ".md"
            header = front_matter.split(read_text(file), file)[0] if is_markdown else ""
            self._documents[file] = front_matter.strict(header, file) if is_markdown else read_document(file)
        node = reduce(_child, path, self._documents[file])
        return node if isinstance(node.value, dict) else None

    def _repair(
        self, case: Case, kind: FaultKind, message: str, *edits: Edit, copies: tuple[FileCopy, ...] = ()
    ) -> Repair:
        return Repair(AuditFinding.about(case, kind, message), case.origin[0] if case.origin else None, edits, copies)


def _child(node: Node, key: str | int) -> Node:
    """Paths hold a mapping's keys as text, even where YAML reads one as a number."""
    members = {str(name): value for name, value in node.value.items()} if isinstance(node.value, dict) else node.value
    return node.child(key, members[key])
