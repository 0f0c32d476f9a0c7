"""The words that other tools and authors use for ours. Our own comes first in each row.

Keys are compared in snake case, so `expectedOutput` and `expected-output` need no entry.
"""

CASE_LISTS = ("evals", "cases", "test_cases", "scenarios", "tests", "eval_cases", "evaluations")

ID = ("id", "eval_id", "case_id", "test_id")
NAME = ("name", "eval_name", "service", "title")
PROMPT = ("prompt", "query", "question", "task", "input", "user_prompt", "user_message", "user_input", "user_query")
USER_MESSAGE = (*PROMPT, "request")
"""A fixture may have a `request` too, so that key does not make a file a case."""
BASELINE_PROMPT = ("baseline_prompt", "prompt_baseline")
SYSTEM = ("system", "system_prompt")
FILES = ("files", "input_files", "fixtures")
TOOLS = ("tools", "allowed_tools")
EXPECTED = (
    "expected_output",
    "ground_truth",
    "expected",
    "expected_behavior",
    "expected_behaviors",
    "expected_behaviour",
    "expected_outcome",
    "expected_result",
    "expected_response",
)
ASSERTIONS = (
    "assertions",
    "expectations",
    "assert",
    "checks",
    "quality_checks",
    "criteria",
    "success_criteria",
    "evaluation_criteria",
    "rubric",
    "required_actions",
)
SHARED_ASSERTIONS = ("global_assertions", "global_expectations", "evaluation_criteria")
"""Lists beside the cases, whose assertions every case gets."""
NEGATIVE_ASSERTIONS = ("must_not", "anti_expectations", "forbidden_behaviors", "forbidden_actions", "should_not")
REQUIRED_TEXTS = ("must_contain", "should_contain", "expected_contains")
FORBIDDEN_TEXTS = ("must_not_contain", "should_not_contain", "expected_not_contains")
TOPICS = {
    **dict.fromkeys(("must_include", "should_include"), "Includes"),
    **dict.fromkeys(("must_not_include", "should_not_include"), "Does not include"),
    "must_avoid": "Avoids",
}
"""Lists that some authors fill with exact words and others with ideas -> how the grader's sentence starts."""

REMARKS = ("$schema", "$comment", "_comment", "description", "tags", "note", "notes", "_note", "rationale")
"""Keys for people to read, which need no warning."""
SUITE_REMARKS = (*REMARKS, "skill_name", "skill", "name", "version", "schema_version", "created")

PROSE = ("text", "description", "assertion", "expectation", "criteria", "criterion", "check", "statement", "rubric")
"""Where an assertion that is a mapping keeps its words."""
GRADED_TYPES = ("llm", "llm_rubric", "llm_judge", "semantic", "rubric", "judge")
"""Types whose `value` is prose for the grader."""
CHECK_TYPES: dict[str, tuple[str, dict[str, bool]]] = {
    "content_contains": ("contains", {}),
    "output_contains": ("contains", {"ignore_case": True}),
    "file_contains": ("contains", {}),
    "contains_all": ("contains", {}),
    "contains_any": ("contains", {}),
    "icontains": ("contains", {"ignore_case": True}),
    "not_contains": ("contains", {"negate": True}),
    "content_not_contains": ("contains", {"negate": True}),
    "output_not_contains": ("contains", {"negate": True, "ignore_case": True}),
    "file_not_contains": ("contains", {"negate": True}),
    "content_regex": ("regex", {}),
    "output_matches": ("regex", {"ignore_case": True}),
    "matches": ("regex", {}),
    "not_regex": ("regex", {"negate": True}),
    "output_not_matches": ("regex", {"negate": True, "ignore_case": True}),
    "file_matches": ("regex", {}),
    "file_not_matches": ("regex", {"negate": True}),
    "not_matches": ("regex", {"negate": True}),
    "not_icontains": ("contains", {"negate": True, "ignore_case": True}),
    "file_not_exists": ("file_exists", {"negate": True}),
    "file_absent": ("file_exists", {"negate": True}),
    "equals": ("file_equals", {}),
    "tool_called": ("tool_used", {}),
    "tool_not_called": ("tool_used", {"negate": True}),
}
"""Another type's name -> our check, and the options that the name implies."""
NEGATING_WORDS = {
    *("not", "no", "non", "never", "none", "doesnt", "dont", "without", "anti", "absent", "absence", "missing"),
    *("negative", "negated", "lack", "lacks", "omit", "omits", "avoid", "avoids", "exclude", "excludes", "exclusion"),
    *("forbid", "forbids", "forbidden", "prohibited", "disallow", "disallowed", "banned", "reject", "rejects"),
}
"""A type whose name has one of these leaves it open whether its sentence must be true or false."""
REVERSING_KEYS: dict[str, bool] = {
    **dict.fromkeys(("exists", "expected", "expect", "present", "should_exist", "should_match", "should_pass"), False),
    **dict.fromkeys(("negated", "negative", "not", "invert", "inverted", "absent", "must_not", "forbidden"), True),
}
"""Keys that we do not read on every assertion, each with the value at which other tools turn the assertion round."""
OPERATOR_KEYS = ("match", "operator", "op", "polarity")
COPILOT_TOOLS = {"view": "read_file", "create": "write_file", "create_file": "write_file", "powershell": "bash"}
"""The names under `expect_tools` and `reject_tools` that no agent of ours uses."""
OPERANDS: dict[str, dict[str, tuple[str, ...]]] = {
    "file_exists": {"path": ("file", "value")},
    "file_unchanged": {"path": ("file", "value")},
    "file_equals": {"expected": ("value", "content"), "path": ("file",)},
    "contains": {"value": ("substring", "needle", "expected", "values", "terms"), "path": ("file",)},
    "regex": {"pattern": ("regex", "value"), "path": ("file",)},
    "json_schema": {"schema": (), "path": ("file",)},
    "command": {"run": ("command",), "exit_code": ("expect_exit",)},
    "tool_used": {"tool": ("value",), "pattern": ("input_match",)},
    "tool_order": {"tools": ("order", "sequence")},
}
"""Our check -> its keys and their other names. The first is the operand, without which the prose is graded.

A check that no other tool has needs no row.
"""

TRIGGER_FILES = (
    "triggers",
    "trigger-eval",
    "trigger-evals",
    "trigger_eval",
    "trigger_evals",
    "eval_queries",
    "triggering",
)
TRIGGER_SECTIONS = ("trigger_tests", "trigger_evals", "triggers", "trigger_queries", "triggering")
QUERY_LISTS = ("queries", "eval_queries", *CASE_LISTS)
QUERY = (*USER_MESSAGE, "text")
SHOULD_TRIGGER = ("should_trigger", "should_fire", "should_activate", "expected_trigger", "expect_trigger", "trigger")
EXPECTED_SKILL = ("expected_skill", "expected_skills", "expected", "expect")
"""Where queries that several skills share name the one that should load."""
UNDECIDED = ("ambiguous", "edge_case")
"""Answers which say that either outcome is acceptable."""
POSITIVE_QUERIES = ("should_trigger", "should_fire", "should_activate", "positive", "positives")
NEGATIVE_QUERIES = (
    "should_not_trigger",
    "should_not_fire",
    "should_not_activate",
    "negative",
    "negatives",
    "near_neighbor",
    "near_misses",
)
SPLITS = {
    **dict.fromkeys(("tune", "train", "dev"), "tune"),
    **dict.fromkeys(("holdout", "held_out", "test", "validation", "val"), "holdout"),
}

RESULT_KEYS = ("results", "runs", "run_summary", "passed", "pass", "pass_rate", "trigger_rate", "triggered")
"""Keys that only a tool's output has."""
