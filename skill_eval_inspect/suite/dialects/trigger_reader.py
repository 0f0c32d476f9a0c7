"""Reads trigger queries, in any dialect, into the one model."""

from collections.abc import Iterator
from contextlib import suppress

from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading import bounds
from skill_eval_inspect.reading.documents import Fields, Node, read_document, snake_case
from skill_eval_inspect.reading.notes import Notes
from skill_eval_inspect.reading.problems import without_repeats
from skill_eval_inspect.reading.walking import children
from skill_eval_inspect.skill.skill import read_skill
from skill_eval_inspect.skill.skill_file import skill_file_in
from skill_eval_inspect.suite import layout
from skill_eval_inspect.suite.cases import Query, Triggers
from skill_eval_inspect.suite.configuring import require_beside
from skill_eval_inspect.suite.dialects import names as dialects
from skill_eval_inspect.suite.dialects.case_reader import read_id
from skill_eval_inspect.suite.kinds import expects_activation, has_trigger_section, keys_of, kind_of
from skill_eval_inspect.text.quoting import located, quoted

_EXAMPLE = '[{"query": "...", "should_trigger": true}]'
_ANSWERS = {
    **dict.fromkeys(("true", "yes", "y", "1", "trigger", "should_trigger"), True),
    **dict.fromkeys(("false", "no", "not", "n", "0", "no_trigger", "should_not_trigger"), False),
}
_TYPES = {"should_trigger", "should_not_trigger"}
"""A bare "trigger" under `type` may name the kind of test, and not its answer."""
_SKILL_LISTS = ("skills", *dialects.TRIGGER_SECTIONS)
Entry = tuple[Node, bool | None]
"""A query, with the answer that its list or its expected skill implies."""


def read_triggers(config: Config, notes: Notes) -> Triggers:
    """The queries that can be read. Each fault is left in `notes.refusals`."""
    source = config.triggers or config.folder
    queries: list[Query] = []
    seen: dict[str, tuple[Node, Query]] = {}
    with notes.refusing():
        ours = _own_names(config)
        for node, should_trigger in _answerable(_every_entry(config, ours, notes), ours, notes):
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
    return Triggers(source=source, queries=tuple(queries), problems=without_repeats(notes.problems))


def _every_entry(config: Config, ours: set[str], notes: Notes) -> list[Entry]:
    source = config.triggers or config.folder
    entries: list[Entry] = []
    if config.triggers:
        for file in layout.trigger_parts(source) if source.is_dir() else [source]:
            require_beside(file, source, config)
            root = read_document(file)
            for loss in root.document.losses():
                notes.error(loss)
            parts = _own_parts(root, ours, config)
            entries += [entry for part in parts for entry in _entries(part, notes, part is not root or None)]
    if not entries:
        raise InputError(
            f"{located(source)}: no trigger queries found. Write {_EXAMPLE} in evals/trigger-eval.json, "
            "as `skill-eval init` does, or name a file with --triggers."
        )
    if len(entries) > bounds.QUERIES:
        raise InputError(f"{located(source)}: has more than {bounds.QUERIES:,} queries. Keep the most telling.")
    return entries


def _own_parts(root: Node, ours: set[str], config: Config) -> list[Node]:
    """Our skill's parts of a file that is keyed by skill. Any other file is ours as a whole."""
    groups = _by_name(root)
    groups = next((inner for name, node in groups if name in _SKILL_LISTS and (inner := _by_name(node))), groups)
    if own := [node for name, node in groups if name in ours]:
        return own
    siblings = {snake_case(folder.name) for folder in children(config.folder.parent) if skill_file_in(folder)}
    if any(name in siblings for name, _ in groups):
        raise root.error(f"is keyed by skill, and has no queries for {quoted(config.folder.name)}. Add that key.")
    return [root]


def _by_name(node: Node) -> list[tuple[str, Node]]:
    """The groups of queries in a mapping by their keys, or in a list by their `skill`, `skill_name` or `name`."""
    if isinstance(node.value, dict):
        members = (node.child(str(key), value) for key, value in node.value.items() if isinstance(value, dict | list))
        own_keys = {*dialects.QUERY_LISTS, *dialects.POSITIVE_QUERIES, *dialects.NEGATIVE_QUERIES}
        named = ((snake_case(str(member.path[-1]).rpartition(":")[2]), member) for member in members)
        return [(name, member) for name, member in named if name not in own_keys]
    groups = (item for item in node.items() if isinstance(item.value, dict) and kind_of(item.value) != "case")
    return [(name, group) for group in groups for name in _words(group, "skill", "skill_name", "name")]


def _entries(node: Node, notes: Notes, bare_answer: bool | None = None) -> Iterator[Entry]:
    """`bare_answer` is the answer of a query that is only a text, in a list that does not imply one."""
    if isinstance(node.value, list) or kind_of(node.value) == "case":
        yield from ((item, bare_answer if isinstance(item.value, str) else None) for item in node.items())
    elif expects_activation(node.value) and not has_trigger_section(node.value):
        for scenario in Fields(node).items("scenarios"):
            fields = Fields(scenario)
            expected = fields.first("expect_activation")
            yield scenario.holding({"query": fields.text(*dialects.QUERY)}), not expected or expected.truth()
    elif isinstance(node.value, dict):
        fields = Fields(node)
        if sections := fields.every(*dialects.TRIGGER_SECTIONS):
            # The other keys are a suite's, and its reader answers for them.
            yield from (entry for section in sections for entry in _entries(section, notes))
            return
        yield from ((item, True) for item in fields.items(*dialects.POSITIVE_QUERIES))
        yield from ((item, False) for item in fields.items(*dialects.NEGATIVE_QUERIES))
        others = [snake_case(left.path[-1]) for left in fields.unused() if kind_of(left.value) == "triggers"]
        yield from (entry for inner in fields.every(*dialects.QUERY_LISTS, *others) for entry in _entries(inner, notes))
        notes.unused(fields, dialects.SUITE_REMARKS, advice="")


def _own_names(config: Config) -> set[str]:
    """What a query may call the skills under test. Whoever loads a broken skill reports it."""
    names: set[str] = set()
    with suppress(InputError, OSError):
        for file in [config.skill_file] if config.skill_file.exists() else layout.plugin_skills(config.folder):
            require_beside(file, config.folder, config)
            names |= {snake_case(file.parent.name), snake_case(read_skill(file).name)}
    return names


def _words(node: Node, *keys: str) -> set[str]:
    """The names or answers under the keys, without any plugin's prefix."""
    items = Fields(node).items(*keys) if isinstance(node.value, dict) else []
    return {snake_case(item.prose().rpartition(":")[2]) for item in items}


def _without(node: Node, *keys: str) -> Node:
    return node.holding({key: value for key, value in node.value.items() if snake_case(key) not in keys})


def _answerable(entries: list[Entry], ours: set[str], notes: Notes) -> list[Entry]:
    """The queries that have a right answer for this skill.

    Words under `skill` or `expected` are read as skills' names only if some query has our skill's name there.
    """
    shared = any(ours & _words(node, "skill") for node, _ in entries)
    routed = any(ours & _words(node, *dialects.EXPECTED_SKILL) for node, _ in entries)
    kept: list[Entry] = []
    left_out: dict[str, list[Node]] = {}
    for node, implied in entries:
        keys, owners = keys_of(node.value), _words(node, "skill")
        expected = _words(node, *dialects.EXPECTED_SKILL)
        stated = expected & _ANSWERS.keys() or _words(node, "type") & _TYPES
        unanswered = implied is None and not stated and not keys & {*dialects.SHOULD_TRIGGER}
        if shared and owners:
            if not owners & ours:
                left_out.setdefault("is for another skill", []).append(node)
                continue
            node = _without(node, "skill")
        if unanswered and (expected | _words(node, "type")) & {*dialects.UNDECIDED}:
            left_out.setdefault("has no right answer", []).append(node)
        elif unanswered and routed and keys & {*dialects.EXPECTED_SKILL}:
            kept.append((_without(node, *dialects.EXPECTED_SKILL), bool(ours & expected)))
        else:
            kept.append((node, implied))
    for reason, (first, *rest) in left_out.items():
        more = f", with {len(rest):,} more like it" if rest else ""
        notes.warn(first.say(f"{reason}, so it is left out{more}."))
    if not kept:
        raise entries[0][0].error('needs "should_trigger": true or false, since no query has an answer.')
    return kept


def _query(node: Node, implied: bool | None, notes: Notes) -> Query:
    fields = Fields(node if isinstance(node.value, dict) else node.holding({"query": node.text()}))
    if not (prompt := fields.text(*dialects.QUERY)):
        raise node.error('has no "query". Add what a user would type.')
    answer = fields.first(*dialects.SHOULD_TRIGGER)
    if not answer and implied is None:
        typed = _words(node, "type") & _TYPES and not _words(node, "expected", "expect") & _ANSWERS.keys()
        answer = fields.first("type") if typed else fields.first("expected", "expect")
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
