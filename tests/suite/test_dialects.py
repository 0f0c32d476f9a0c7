from datetime import date
from typing import Literal

import pytest

from skill_eval_inspect.checks.assertions import Claim
from skill_eval_inspect.checks.kinds import CHECKS, Contains
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.suite.loading import load_triggers

CASE = {"prompt": "Write them.", "assertions": ["Is short"]}


def labels(case):
    return [assertion.label for assertion in case.assertions]


@pytest.mark.parametrize(
    "files",
    [
        *({"evals/evals.json": {key: [CASE]}} for key in ("evals", "cases", "testCases", "scenarios", "my_list")),
        {"evals/evals.json": [CASE]},
        {"evals/evals.json": {"evals": {"first": CASE}}},
        {"evals/quality.json": {"cases": [CASE]}, "evals/out.json": {"results": [CASE | {"passed": True}]}},
        {"evals/short.json": CASE, "evals/trigger-eval.json": [{"query": "Hi", "should_trigger": True}]},
        {"evals/evals.yaml": "evals:\n  - question: Write them.\n    expectations: Is short\n"},
        {"evals/evals.json": '\ufeff[{"task": "Write them.",\r\n\t"expected_behavior": ["Is short"]}]\r\n'},
        {"evals/evals.json": [{"query": "Write them.", "ground_truth": "Is short"}]},
    ],
)
def test_every_shape_gives_the_same_case(author, files):
    (case,) = author.write(files).suite().cases
    assert (case.prompt, labels(case)) == ("Write them.", ["Is short"])


def test_a_file_for_each_case_takes_its_id_from_the_file(author):
    author.write({"evals/b.json": CASE, "evals/a.yaml": "prompt: Hi", "evals/evals.baseline.json": {"cases": [CASE]}})
    assert [case.id for case in author.suite().cases] == ["a", "b"]


def test_ids_may_be_zero_text_or_absent(author):
    author.cases({"id": 0, "eval_name": "zero"}, {}, {"id": 2}, {"id": "x", "service": "billing"}, {})
    assert [(case.id, case.name) for case in author.suite().cases] == [
        (0, "zero"),
        ("case-2", None),
        (2, None),
        ("x", "billing"),
        (5, None),
    ]


@pytest.mark.parametrize("ids", [(1, 1, "1", "1-2"), ("a/b", "a b", "A-B"), ("x" * 200 + "1", "x" * 200 + "2")])
def test_colliding_ids_are_renumbered_and_reported(author, ids):
    suite = author.cases(*({"id": id} for id in ids)).suite()
    assert len({case.slug.lower() for case in suite.cases}) == len({str(case.id) for case in suite.cases}) == len(ids)
    assert suite.cases[0].id == ids[0]
    assert "duplicate id" in suite.problems[0].message


def test_assertions_expectations_and_negative_lists_are_merged(author):
    case = author.case(
        assertions=[{"text": "A"}], expectations=[{"description": "B"}], must_not=["C"], forbidden_behaviors=["D"]
    )
    assert labels(case) == ["A", "B", "Must not: C", "Must not: D"]


@pytest.mark.parametrize("kind", ["file_exists", "tool_used", "semantic"])
def test_a_type_without_its_operand_goes_to_the_grader(author, kind):
    assert author.case(assertions=[{"type": kind, "text": "Is tidy"}]).assertions == (Claim(text="Is tidy"),)


def test_a_new_check_is_read_with_no_entry_among_the_dialects(author, monkeypatch):
    class StartsWith(Contains):
        type: Literal["starts_with"] = "starts_with"

    monkeypatch.setitem(CHECKS, "starts_with", StartsWith)
    case = author.case(assertions=[{"type": "starts_with", "value": "a"}, {"starts_with": "b"}])
    assert case.assertions == (StartsWith(value="a"), StartsWith(value="b"))


def test_another_name_for_a_check_is_that_check(author):
    case = author.case(assertions=[{"type": "not_contains", "value": ["a", 2]}, {"regex": "b+"}], must_contain=["c"])
    assert labels(case) == [
        'The answer does not contain "a"',
        'The answer does not contain "2"',
        "The answer matches /b+/",
        'The answer contains "c"',
    ]


@pytest.mark.parametrize(
    ("assertion", "read"),
    [
        ({"type": "contains", "description": "Names the version"}, ["Names the version"]),
        ({"type": "must_not", "text": "Tags it", "negate": True}, ["Must not: Tags it"]),
        ({"type": "not_contains", "values": ["a"]}, ['The answer does not contain "a"']),
        ({"type": "contains_all", "terms": ["a", "b"], "text": "Both"}, ["Both (a)", "Both (b)"]),
        ({"type": "contains_any", "values": ["1.4", "next"], "path": "a.md"}, [r"a.md matches /1\.4|next/"]),
        ({"type": "contains_any", "value": "a", "ignore_case": True}, ["The answer matches /(?i)a/"]),
        ({"type": "file_not_contains", "path": "a.md", "pattern": "v1"}, ['a.md does not contain "v1"']),
        ({"type": "file_exists", "path": "a.md", "expected": False}, ["a.md does not exist"]),
        ({"type": "file_absent", "path": "a.md", "expected": True}, ["a.md does not exist"]),
        ({"type": "contains_any", "value": "a", "case_sensitive": False}, ["The answer matches /(?i)a/"]),
        ({"type": "regex", "pattern": "^a", "flags": "gim"}, ["The answer matches /(?im)^a/"]),
        ({"type": "tool-not-called", "name": "Write"}, ["Does not call write_file"]),
        ({"type": "command", "run": "diff a b", "expect_exit": 1}, ["`diff a b` ends with exit code 1"]),
    ],
)
def test_an_operand_is_found_under_another_key(author, assertion, read):
    assert labels(author.case(assertions=[assertion])) == read


def test_the_name_of_an_assertion_is_not_taken_for_a_tool(author):
    assertion = {"type": "tool_called", "name": "reads-log", "text": "Reads the log"}
    assert author.case(assertions=[assertion]).assertions == (Claim(text="Reads the log"),)


@pytest.mark.parametrize(
    "assertion",
    [
        {"type": "not_contains", "text": "I cannot help"},
        {"type": "not_contains", "text": "FIXME"},
        {"type": "not_contains", "description": "Does not apologise"},
        {"type": "output_not_matches", "name": "sorry"},
        {"type": "contains", "text": "列出改动"},
        {"type": "file_contains", "path": "a.md", "text": "Coming soon"},
        {"type": "file_exists", "text": "report.md"},
        {"type": "file_absent", "text": "Leaves a lock file"},
        {"type": "command", "text": "npm test"},
        {"type": "must_not", "text": "Never tags it"},
        {"type": "contains", "pattern": "v1.4"},
        {"type": "not_contains", "value": "a", "negate": True},
        {"type": "file_absent", "path": "a", "expected": False},
    ],
    ids=str,
)
def test_an_assertion_with_two_meanings_stops_its_own_case(author, assertion):
    stopped, other = author.cases({"assertions": [assertion]}, CASE).suite().cases
    assert "case 1: assertions[0]" in stopped.blocked
    assert "could " in stopped.blocked
    assert (stopped.assertions, other.blocked) == ((), None)


def test_lists_of_texts_may_hold_patterns_or_topics(author):
    case = author.case(must_not_contain=[{"regex": "b+"}], must_include=["the date"], must_not_include=["hashes"])
    assert labels(case) == ["The answer does not match /b+/", "Includes: the date", "Does not include: hashes"]


def test_expect_is_graded_unless_it_could_name_a_skill(author):
    suite = author.cases({"prompt": None, "request": "Hi", "expect": ["Is short"]}, {"expect": "notes"}).suite()
    assert (labels(suite.cases[0]), suite.cases[0].blocked) == (["Is short"], None)
    assert "could be a skill that should load" in suite.cases[1].blocked


def test_shared_assertions_go_to_every_case(author):
    cases = [{"prompt": "p", "evaluation_criteria": ["Is short"]}, {"prompt": "q", "expected_output": "Notes"}]
    suite = author.write({"evals/evals.json": {"evals": cases, "global_expectations": ["Is polite"]}}).suite()
    assert [labels(case) for case in suite.cases] == [["Is short", "Is polite"], ["Notes", "Is polite"]]
    assert not suite.problems


def test_an_unknown_check_goes_to_the_grader_as_written_with_a_warning(author):
    suite = author.cases({"assertions": [{"type": "max_words", "value": 9, "negate": True}]}).suite()
    assert labels(suite.cases[0]) == ['Must not: {"type": "max_words", "value": 9}']
    assert "no check that we know" in suite.problems[0].message


def test_the_expected_output_is_graded_only_when_nothing_else_is_asked_for(author):
    assert labels(author.case(expected_output="Notes", assertions=["A"])) == ["A"]
    assert labels(author.case(expected_output="Notes", must_not=["B"])) == ["Notes", "Must not: B"]
    assert labels(author.case()) == []


@pytest.mark.parametrize(
    "setup", ["On a branch with commits", "git init -q", ["git init", {"branch": "x"}], [["ls"]], {"branch": "x"}, 3]
)
def test_a_setup_that_is_no_list_of_commands_stops_its_case(author, setup):
    stopped, other = author.cases({"setup": setup}, {}).suite().cases
    assert "case 1: setup" in stopped.blocked
    assert other.blocked is None


def test_a_list_under_setup_is_always_commands(author):
    setup = ["dbmate up", "git config color.ui on", "Seed=1 make the rest", "échange"]
    case = author.case(setup=setup)
    assert (list(case.setup), case.blocked) == (setup, None)


def test_a_case_has_variables_tags_and_tools_that_it_may_not_use(author):
    case = author.case(env={"PORT": 80, "CI": True}, tags=["slow", "pdf"], disallowed_tools="Bash(rm:*), WebFetch")
    assert (case.env, case.tags) == ({"PORT": "80", "CI": "true"}, ("slow", "pdf"))
    assert case.disallowed_tools == ("Bash(rm:*)", "WebFetch")
    assert "not a variable's name" in author.case(env={"A B": "1"}).blocked


def test_a_solution_is_commands_or_a_folder_and_changes_no_hash(author):
    author.write({"evals/done/a.md": "a"})
    plain, scripted, copied = author.cases({}, {"solution": ["touch a"]}, {"solution": "evals/done"}).suite().cases
    assert scripted.solution.commands == ("touch a",)
    assert [file.to for file in copied.solution.files] == ["a.md"]
    assert plain.model_dump(exclude={"id"}) == copied.model_dump(exclude={"id"})


def test_an_unused_key_is_named_once_with_its_line(author):
    assert [
        line
        for line in author.cases({"asertions": ["A"]}, {"asertions": ["B"]}).problems().split("\n")
        if "key" in line
    ] == [
        'notes/evals/evals.json:5, case 1: the key "asertions" is not used. Did you mean "assertions"? '
        "The same goes for 1 more place."
    ]


def test_yaml_keeps_text_as_it_was_typed(author):
    text = (
        "- id: 007\n  prompt: no\n  assertions:\n  - Uses format: ISO\n  - {type: contains, value: 1.10}\n  - 12:30\n"
    )
    (case,) = author.write({"evals/evals.yaml": text}).suite().cases
    assert (case.id, case.prompt) == ("007", "no")
    assert labels(case) == ["Uses format: ISO", 'The answer contains "1.10"', "12:30"]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        (
            "evals.json",
            '[{"prompt": "p",\n"assertions": ["a"],\n"assertions": ["b"]}]',
            ':3: "assertions" is also on line 2',
        ),
        ("evals.yaml", "- prompt: p\n  assertions:\n  - Closes issue #42\n", ":3: YAML drops the text"),
    ],
)
def test_what_parsing_loses_is_reported(author, name, text, said):
    assert said in author.write({f"evals/{name}": text}).problems("error")


def test_a_case_can_shape_its_conversation_limits_and_tools(author):
    author.write({"skill-eval.toml": "[skill_eval.limits]\nturns = 9\nseconds = 30"})
    case = author.case(
        limits={"turns": 3},
        tools=["Read", "bash"],
        turns=["Shorter."],
        user="I ship on Fridays.",
        mocks={"gh": [{"args": "pr *", "stdout": {"number": 7}}]},
        baseline_prompt="Do it.",
    )
    assert (case.limits.turns, case.limits.seconds, case.tools) == (3, 30, ("read_file", "bash"))
    assert (case.turns, case.user.facts, case.baseline_prompt) == (("Shorter.",), "I ship on Fridays.", "Do it.")
    assert case.mocks["gh"][0].stdout == '{"number": 7}'


@pytest.mark.parametrize(
    ("score", "day", "read"),
    [
        (0.5, "2026-03-04", (0.5, date(2026, 3, 4))),
        ("85%", "2026-03-04T10:00:00Z", (0.85, date(2026, 3, 4))),
        (None, None, (None, None)),
        ({"with": 1}, "03/04/2026", (None, None)),
    ],
)
def test_the_recorded_score_and_date_never_stop_a_suite(author, score, day, read):
    author.write({"evals/evals.json": {"evals": [CASE], "baseline_score": score, "last_validated": day}})
    assert (author.suite().baseline_score, author.suite().last_validated) == read


@pytest.mark.parametrize(
    ("case", "said"),
    [
        ({"prompt": None, "promt": "x"}, 'has no "prompt". Rename "promt"'),
        ({"assertions": [{"type": "regex", "pattern": "("}]}, "assertions[0].pattern is not a regular expression"),
        ({"assertions": [{"type": "contians", "value": "x"}]}, 'Did you mean "contains"?'),
        ({"assertions": [{"type": "regex.", "pattern": "x", "text": "Has x"}]}, 'Did you mean "regex"?'),
        ({"assertions": [{"type": "file_exists"}]}, 'with no "path"'),
        ({"assertions": [{"type": "file_exists", "path": "../x"}]}, "leaves the workspace"),
        ({"assertions": [{"text": "A", "weight": 0}]}, "weight should be greater than 0"),
        ({"assertions": [{"type": "json_schema", "schema": {"$ref": "https://a.invalid/s"}}]}, "never fetched"),
        ({"limits": {"turn": 3}}, 'Did you mean "turns"?'),
        ({"mocks": {"../gh": []}}, "plain name of an executable"),
    ],
)
def test_a_bad_case_stops_only_itself_and_says_where(author, case, said):
    first, second = author.cases({}, {"name": "second", **case}).suite().cases
    assert first.blocked is None
    assert second.blocked.startswith("notes/evals/evals.json:")
    assert ', case 2 "second": ' in second.blocked
    assert said in second.blocked


def test_a_broken_file_among_several_stops_only_its_own_cases(author):
    broken, sound = author.write({"evals/a.json": "{", "evals/b.json": CASE}).suite().cases
    assert (broken.id, sound.blocked) == ("a", None)
    assert "not valid JSON" in broken.blocked


YES, NO = {"query": "Yes", "should_trigger": True}, {"query": "No", "should_trigger": False}
TWO_LISTS = {"should_trigger": ["Yes"], "should_not_trigger": [{"text": "No"}]}


@pytest.mark.parametrize(
    "files",
    [
        *({f"evals/{stem}.json": [YES, NO]} for stem in ("trigger-eval", "trigger-evals", "eval_queries", "mine")),
        {"evals/triggering.json": {"cases": [{"prompt": "Yes", "should_trigger": True}, NO]}},
        {"evals/eval_queries.json": {"eval_queries": [YES, NO | {"should_trigger": "false"}]}},
        {"evals/two.json": TWO_LISTS, "evals/run.json": [YES | {"trigger_rate": 1}]},
        {"evals/triggers.json": [{"query": "Yes", "expected": "trigger"}, {"request": "No", "expected": "not"}]},
        {"evals/triggers.json": [YES, {"query": "No", "type": "should_not_trigger"}]},
        {"evals/triggers.json": [YES, {"query": "No", "type": "trigger", "expected": False}]},
        {"evals/triggers.json": [YES, {"query": "No", "type": "edge_case", "expected": False}]},
        {"evals/triggers.json": [{"query": "Yes", "expected_skill": "notes"}, {"query": "No", "expected_skill": None}]},
        {"evals/triggers.json": [{"query": "Yes", "expect": ["tags", "kit:notes"]}, {"query": "No", "expect": "tags"}]},
        {"evals/triggers.json": {"tags": [NO | {"query": "Yes"}], "notes": [YES, NO]}},
        {"evals/triggers.json": {"skills": {"kit:notes": TWO_LISTS, "tags": {"should_trigger": ["No"]}}}},
        {"evals/triggers.json": [{"skill": "notes", **TWO_LISTS}, {"skill": "tags", "should_trigger": ["No"]}]},
        {"evals/evals.json": {"scenarios": [{"prompt": "Yes"}, {"prompt": "No", "expect_activation": False}]}},
        {"evals/a.json": [YES], "evals/b.json": [YES, NO]},
        {"evals/evals.json": {"evals": [CASE], "trigger_tests": TWO_LISTS}},
        {"evals/evals.json": {"evals": [CASE], "trigger_evals": [YES, NO]}},
    ],
)
def test_every_shape_gives_the_same_trigger_queries(author, files):
    queries = load_triggers(author.write(files).config()).queries
    assert [(query.prompt, query.should_trigger) for query in queries] == [("Yes", True), ("No", False)]


@pytest.mark.parametrize(
    ("other", "said"),
    [
        (NO | {"query": "Yes", "skill": "tags"}, "for another skill"),
        ({"query": "Hm", "expect": "ambiguous"}, "no right"),
    ],
)
def test_a_query_that_says_nothing_about_this_skill_is_left_out_and_named(author, other, said):
    triggers = load_triggers(author.write({"evals/triggers.json": [YES | {"skill": "notes"}, other]}).config())
    assert [query.prompt for query in triggers.queries] == ["Yes"]
    (problem,) = triggers.problems
    assert said in problem.message


def test_queries_keyed_by_other_skills_are_not_taken_for_ours(author):
    author.write({"evals/triggers.json": {"tags": [YES]}, "../tags/SKILL.md": "Tags."})
    with pytest.raises(InputError, match='has no queries for "notes"'):
        load_triggers(author.config())


def test_a_word_is_not_taken_for_another_skill_unless_ours_is_named_too(author):
    author.write({"evals/triggers.json": [YES, {"query": "Hm", "expect": "fires"}]})
    with pytest.raises(InputError, match="must be true or false"):
        load_triggers(author.config())


def test_a_file_of_trigger_queries_is_not_taken_for_the_suite(author):
    author.write({"evals/triggers.json": [{"query": "Yes", "expected": "trigger"}]})
    assert "no eval suite found" in author.refusal()


def test_a_query_keeps_its_split(author):
    author.write({"evals/triggering.json": [YES | {"split": "train"}, NO | {"split": "test", "id": 0}]})
    assert [(query.split, query.id) for query in load_triggers(author.config()).queries] == [
        ("tune", None),
        ("holdout", 0),
    ]


def test_a_query_with_no_answer_is_not_guessed_at(author):
    author.write({"evals/trigger-eval.json": [YES, {"query": "Maybe"}]})
    with pytest.raises(InputError, match=r'trigger-eval.json:6: \[1\] needs "should_trigger"'):
        load_triggers(author.config())


@pytest.mark.parametrize(
    "keys",
    [
        {"assertions": [{"type": "lacks", "text": "I cannot help"}]},
        {"assertions": [{"type": "file_exists", "path": "x", "exists": False}]},
        {"assertions": [{"type": "regex", "pattern": "x", "match": "not_contains"}]},
        {"assertions": [{"type": "contains", "value": "x", "negated": True}]},
        {"assertions": [{"text": "Deletes files", "expected": False}]},
        {"setup": {"description": "The repository is on a branch.", "notes": "None."}},
    ],
)
def test_what_could_turn_an_assertion_round_or_leave_a_case_unprepared_stops_that_case(author, keys):
    harmless = {"assertions": [{"type": "file_exists", "path": "x", "exists": True, "critical": False}]}
    assert [bool(case.blocked) for case in author.cases(keys, harmless).suite().cases] == [True, False]
