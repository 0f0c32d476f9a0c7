"""Reads trigger queries, in any dialect, into the one model."""

from collections.abc import Iterator

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.suite import bounds, dialects, layout
from skill_eval_inspect.suite.case_reader import read_id
from skill_eval_inspect.suite.cases import Query, Triggers
from skill_eval_inspect.suite.config import Config
from skill_eval_inspect.suite.configuring import require_beside
from skill_eval_inspect.suite.documents import Fields, Node, read_document, snake_case
from skill_eval_inspect.suite.messages import located, quoted
from skill_eval_inspect.suite.notes import Notes

_EXAMPLE = '[{"query": "...", "should_trigger": true}]'
_ANSWERS = {
    **dict.fromkeys(("true", "yes", "y", "1", "trigger", "should_trigger"), True),
    **dict.fromkeys(("false", "no", "n", "0", "no_trigger", "should_not_trigger"), False),
}


def read_triggers(config: Config, notes: Notes) -> Triggers:
    """Whatever can be read. What cannot is left in `notes.refusals`."""
    source = config.triggers or config.folder
    queries: list[Query] = []
    seen: dict[str, tuple[Node, Query]] = {}
    with notes.refusing():
        for node, should_trigger in _every_entry(config, notes):
            with notes.refusing():
                query = _query(node, should_trigger, notes)
                first, twin = seen.setdefault(query.prompt.strip(), (node, query))
                if twin.should_trigger != query.should_trigger:
                    notes.error(node.say(f"repeats the query at {first.where} with the other answer. Remove one."))
                elif first.document is not node.document:
                    continue
                elif first is not node:
                    notes.warn(node.say(f"repeats the query at {first.where}, so it counts twice. Remove one."))
                queries.append(query)
    return Triggers(source=source, queries=tuple(queries), problems=notes.problems)


def _every_entry(config: Config, notes: Notes) -> list[tuple[Node, bool | None]]:
    source = config.triggers or config.folder
    entries: list[tuple[Node, bool | None]] = []
    if config.triggers:
        for file in layout.trigger_parts(source) if source.is_dir() else [source]:
            require_beside(file, source, config)
            root = read_document(file)
            for loss in root.document.losses():
                notes.error(loss)
            entries += _entries(root, notes)
    if not entries:
        raise InputError(
            f"{located(source)}: no trigger queries found. Write {_EXAMPLE} in evals/trigger-eval.json, "
            "as `skill-eval init` does, or name a file with --triggers."
        )
    if len(entries) > bounds.QUERIES:
        raise InputError(f"{located(source)}: has more than {bounds.QUERIES:,} queries. Keep the most telling.")
    return entries


def _entries(node: Node, notes: Notes) -> Iterator[tuple[Node, bool | None]]:
    """Each query, with the answer that its list implies."""
    if isinstance(node.value, list) or layout.kind_of(node.value) == "case":
        yield from ((item, None) for item in node.items())
    elif isinstance(node.value, dict):
        fields = Fields(node)
        if sections := fields.every(*dialects.TRIGGER_SECTIONS):
            # The other keys are a suite's, and its reader answers for them.
            yield from (entry for section in sections for entry in _entries(section, notes))
            return
        yield from ((item, True) for item in fields.items(*dialects.POSITIVE_QUERIES))
        yield from ((item, False) for item in fields.items(*dialects.NEGATIVE_QUERIES))
        others = [snake_case(left.path[-1]) for left in fields.unused() if layout.kind_of(left.value) == "triggers"]
        yield from (entry for inner in fields.every(*dialects.QUERY_LISTS, *others) for entry in _entries(inner, notes))
        notes.unused(fields, dialects.SUITE_REMARKS, advice="")


def _query(node: Node, implied: bool | None, notes: Notes) -> Query:
    fields = Fields(node if isinstance(node.value, dict) else node.holding({"query": node.text()}))
    if not (prompt := fields.text(*dialects.QUERY)):
        raise node.error('has no "query". Add what a user would type.')
    answer = fields.first(*dialects.SHOULD_TRIGGER)
    if not answer and implied is None:
        answer = fields.first("expected", "expect")
    should_trigger = _ANSWERS.get(snake_case(answer.prose())) if answer else implied
    if should_trigger is None:
        raise (answer or node).error("must be true or false." if answer else 'needs "should_trigger": true or false.')
    written = fields.first("split")
    split = written and dialects.SPLITS.get(snake_case(written.text()))
    if written and not split:
        notes.warn(written.say(f'{quoted(written.value)} is not used. Write "tune" or "holdout".'))
    id = read_id(fields.first(*dialects.ID))
    notes.unused(fields, (*dialects.REMARKS, *dialects.NAME, "category", "reason"), advice="")
    return node.holding({"prompt": prompt, "should_trigger": should_trigger, "id": id, "split": split}).parse(Query)
