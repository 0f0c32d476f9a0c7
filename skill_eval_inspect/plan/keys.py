"""Hashes of what a suite asks. They follow files' contents, never their place on this machine.

Stored runs and recorded baselines are matched to today's cases by these hashes, so they must never change for a case
that has not. The fields listed here are always hashed, in this order. Any other is hashed only where a suite sets it,
so a new field or kind of check needs no entry here.
"""

from pydantic import BaseModel

from skill_eval_inspect.checks.assertions import Assertion, Command, Fixture
from skill_eval_inspect.frozen import fingerprint
from skill_eval_inspect.plan.inputs import Inputs
from skill_eval_inspect.suite.cases import Case

INPUTS_HASH_FORM = "2:"
"""Opens an `inputs_hash` that was computed as it is today. One of another form cannot be compared with ours."""

_TASK = "prompt baseline_prompt folders setup tools system turns user mocks not_set_up"
_NOT_GIVEN_TO_THE_AGENT = "id name limits fixtures assertions expected_output blocked"
_ASSERTION = "text negate weight arm"
_BY_TYPE = {
    "file_exists": "type path created",
    "file_unchanged": "type path",
    "file_equals": "path type expected expected_file",
    "contains": "path type value ignore_case",
    "regex": "path type pattern count target",
    "json_schema": "path type definition",
    "command": "type run exit_code pattern files",
    "tool_used": "tool pattern type min max",
    "tool_order": "type tools first_calls",
}
_TOOL_IN_AN_ORDER = "tool pattern"


def task_key(case: Case, inputs: Inputs) -> str:
    """Hashes what the agent is given, and nothing of what is expected of it."""
    given = _fields(case, _TASK)
    for name in _NOT_GIVEN_TO_THE_AGENT.split():
        given.pop(name, None)
    return fingerprint({name: _portable(value, inputs) for name, value in given.items()}, inputs.tree(case.fixtures))


def case_key(case: Case, task: str, inputs: Inputs) -> str:
    """Hashes the case's `task_key` with what is expected."""
    return fingerprint(task, case.expected_output, _portable(case.assertions, inputs))


def suite_hash(case_keys: list[str | None]) -> str:
    return fingerprint(sorted(key or "" for key in case_keys))


def command_keys(case: Case, inputs: Inputs) -> dict[int, str]:
    """By each `command` check's place among the assertions. Its label and weight can change without a new run."""
    return {
        place: fingerprint(check.run, check.exit_code, check.pattern, check.negate, inputs.tree(check.files))
        for place, check in enumerate(case.assertions)
        if isinstance(check, Command)
    }


def _fields(model: BaseModel, always: str) -> dict[str, object]:
    set_by_the_suite = {
        name: value
        for name, field in type(model).model_fields.items()
        if not field.exclude and (value := getattr(model, name)) != field.get_default(call_default_factory=True)
    }
    return {name: getattr(model, name, None) for name in always.split()} | set_by_the_suite


def _portable(value: object, inputs: Inputs) -> object:
    if isinstance(value, tuple):
        return [_portable(item, inputs) for item in value]
    if isinstance(value, Fixture):
        return f"{inputs.file(value.source).digest}{value.to}"
    if isinstance(value, Assertion):
        always = f"{_ASSERTION} {_BY_TYPE.get(getattr(value, 'type', ''), '')}"
    elif isinstance(value, BaseModel) and hasattr(value, "tool"):
        always = _TOOL_IN_AN_ORDER
    else:
        return value
    return {name: _portable(field, inputs) for name, field in _fields(value, always).items()}
