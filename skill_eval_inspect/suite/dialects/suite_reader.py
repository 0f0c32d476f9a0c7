"""Reads a suite's file or folder into the one model."""

import re
from datetime import date
from pathlib import Path
from typing import Any

from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading import bounds
from skill_eval_inspect.reading.documents import Document, Fields, Node, read_document, snake_case
from skill_eval_inspect.reading.notes import Notes
from skill_eval_inspect.records.ids import CaseId
from skill_eval_inspect.suite import layout
from skill_eval_inspect.suite.cases import Case, Suite
from skill_eval_inspect.suite.configuring import require_beside
from skill_eval_inspect.suite.dialects import names as dialects
from skill_eval_inspect.suite.dialects.case_reader import CaseReader
from skill_eval_inspect.suite.dialects.draft import Draft
from skill_eval_inspect.suite.dialects.plugin_cases import read_plugin_case
from skill_eval_inspect.suite.kinds import kind_of
from skill_eval_inspect.suite.withholding import without_answers
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.quoting import located, quoted


def read_suite(config: Config, notes: Notes) -> Suite:
    """Reads the suite. A case with a fault is `blocked`; a fault of a whole file is left in `notes.refusals`."""
    source = config.suite or config.folder / layout.EVALS
    drafts: list[Draft] = []
    stamps: dict[str, Any] = {}
    with notes.refusing():
        parts, reader = _parts(config), CaseReader(config)
        for part in parts:
            with notes.refusing():
                require_beside(part, source.parent if source.name in layout.CASE_FILES else source, config)
                if part.is_dir():
                    drafts.append(read_plugin_case(part, len(drafts) + 1, reader))
                elif len(parts) == 1:
                    stamps = _read_file(read_document(part), reader, drafts, notes)
                else:
                    _read_one_of_several(part, reader, drafts, notes)
            if len(drafts) > bounds.CASES:
                raise InputError(f"{located(source)}: has more than {bounds.CASES:,} cases. Split the suite.")
    cases = tuple(without_answers(_numbered(drafts), drafts))
    own = (
        problem.about(case.id) for case, draft in zip(cases, drafts, strict=True) for problem in draft.notes.problems
    )
    return Suite(source=source, cases=cases, problems=(*notes.problems, *own), **({} if source.is_dir() else stamps))


def no_suite_message(config: Config) -> str:
    sought = f" at {located(config.suite_sought)}" if config.suite_sought else ""
    where = located(config.suite or config.folder)
    return f"{where}: no eval suite found{sought}. Write one with `skill-eval init`, or name one with --suite."


def _parts(config: Config) -> list[Path]:
    if config.suite and not config.suite.is_dir():
        return [config.suite.parent if config.suite.name in layout.CASE_FILES else config.suite]
    if config.suite and (parts := layout.suite_parts(config.suite)):
        return parts
    where = located(config.suite or config.folder)
    if own := [located(file.parent) for file in layout.plugin_skills(config.folder) if layout.find_suite(file.parent)]:
        raise InputError(f"{where}: the plugin has no suite. Name a skill that has one: {listing(own)}.")
    raise InputError(no_suite_message(config))


def _read_one_of_several(file: Path, reader: CaseReader, drafts: list[Draft], notes: Notes) -> None:
    """A file that cannot be read stands as one blocked case, so that the other files' cases still run."""
    unread = reader.draft(Node({}, Document(file, "{}")), len(drafts) + 1)
    unread.id = file.stem
    with unread.notes.refusing():
        _read_file(read_document(file), reader, drafts, notes)
    if unread.notes.refusals:
        drafts.append(unread)


def _read_file(root: Node, reader: CaseReader, drafts: list[Draft], notes: Notes) -> dict[str, Any]:
    """Adds the file's cases to `drafts`, and returns what it says of the suite as a whole."""
    kind, stamps, shared = kind_of(root.value), {}, []
    for loss in root.document.losses():
        notes.error(loss)
    entries: list[tuple[Node, str | None]]
    if kind == "case":
        entries = [(root, root.document.file.stem)]
    elif isinstance(root.value, dict):
        fields = Fields(root)
        entries = [entry for cases in _case_lists(fields) for entry in _entries(cases)]
        shared = _shared_assertions(fields)
        stamps = {"baseline_score": _score(fields, notes), "last_validated": _day(fields, notes)}
        notes.unused(fields, (*dialects.SUITE_REMARKS, *dialects.TRIGGER_SECTIONS))
    else:
        entries = _entries(root) if isinstance(root.value, list) else []
    if kind == "triggers" and entries:
        notes.warn(root.say("looks like trigger queries, which --triggers reads. As cases, they assert nothing."))
    if not entries:
        holds = {"triggers": "trigger queries, which --triggers reads", "results": "results"}.get(kind, "no cases")
        raise root.error(
            f'holds {holds}. A suite looks like {{"evals": [{{"prompt": "...", "assertions": ["..."]}}]}}.'
        )
    if len(entries) > bounds.CASES:
        raise root.error(f"has more than {bounds.CASES:,} cases. Split the suite.")
    for position, (entry, fallback_id) in enumerate(entries, len(drafts) + 1):
        drafts.append(reader.read(entry, position, fallback_id, shared))
    return stamps


def _shared_assertions(fields: Fields) -> list[Node]:
    """A mapping under one of these keys holds some tool's settings, and is left to be reported as unused."""
    keys = [snake_case(node.path[-1]) for node in fields.unused() if not isinstance(node.value, dict)]
    return fields.items(*(key for key in keys if key in dialects.SHARED_ASSERTIONS))


def _case_lists(fields: Fields) -> list[Node]:
    """The lists under the usual keys, or else any list of things with prompts."""
    if known := fields.every(*dialects.CASE_LISTS):
        return known
    others = [node for node in fields.unused(dialects.TRIGGER_SECTIONS) if isinstance(node.value, list)]
    return fields.every(*(snake_case(node.path[-1]) for node in others if kind_of(node.value) == "cases"))


def _entries(cases: Node) -> list[tuple[Node, str | None]]:
    """Each case, with its key where the cases are a mapping. A group of cases stands for its members."""
    if not isinstance(cases.value, dict | list):
        raise cases.error(f"must be a list of cases, not {cases.kind}.")
    if isinstance(cases.value, dict) and kind_of(cases.value) != "case":
        named = [(cases.child(str(key), value), str(key)) for key, value in cases.value.items()]
        return [entry for pair in named for entry in (_entries(pair[0]) if isinstance(pair[0].value, list) else [pair])]
    return [(item, None) for item in cases.items()]


def _score(fields: Fields, notes: Notes) -> float | None:
    if not (node := fields.first("baseline_score")):
        return None
    if written := re.fullmatch(r"((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?) ?(%?)", node.prose().strip()):
        score = float(written[1]) / (100 if written[2] else 1)
        if score <= 1:
            return score
    notes.warn(node.say('is not used. Write a pass rate from 0 to 1, such as 0.85 or "85%".'))
    return None


def _day(fields: Fields, notes: Notes) -> date | None:
    if not (node := fields.first("last_validated")):
        return None
    try:
        return date.fromisoformat(node.prose().strip()[:10].replace("/", "-"))
    except ValueError:
        notes.warn(node.say("is not used. Write the date as YYYY-MM-DD."))
        return None


def _numbered(drafts: list[Draft]) -> list[Case]:
    """Gives each case an id and a folder of its own, also on a file system that ignores case."""
    written = {str(draft.id) for draft in drafts if draft.id is not None}
    taken: dict[tuple[str, str], Case] = {}
    cases = []
    for draft in drafts:
        free: CaseId = draft.position if str(draft.position) not in written else f"case-{draft.position}"
        case = draft.case(free if draft.id is None else draft.id)
        if twin := _twin(case, taken):
            stem, count = str(case.id)[:24], max(draft.position, 2)
            while _twin(case, taken) or str(case.id) in written:
                case, count = case.model_copy(update={"id": f"{stem}-{count}"}), count + 1
            said = f"duplicate id, also at {twin.place}. It runs as {quoted(case.id)}; rename it."
            draft.notes.error(f"{case.place}: {said}")
        taken["id", str(case.id)] = taken["slug", case.slug.casefold()] = case
        cases.append(case)
    return cases


def _twin(case: Case, taken: dict[tuple[str, str], Case]) -> Case | None:
    return taken.get(("id", str(case.id))) or taken.get(("slug", case.slug.casefold()))
