"""Hashes of what a suite asks. They follow files' contents, never their place on this machine."""

from skill_eval_inspect.checks.assertions import Command, Fixture
from skill_eval_inspect.frozen import fingerprint
from skill_eval_inspect.running.inputs import Inputs
from skill_eval_inspect.suite.cases import Case


def task_key(case: Case, inputs: Inputs) -> str:
    """Hashes what the agent is given, and nothing of what is expected of it."""
    given = case.model_dump(exclude={"id", "name", "limits", "fixtures", "assertions", "expected_output", "blocked"})
    return fingerprint(given, inputs.tree(case.fixtures))


def case_key(case: Case, inputs: Inputs) -> str:
    assertions = [{name: _portable(value, inputs) for name, value in assertion} for assertion in case.assertions]
    return fingerprint(task_key(case, inputs), case.expected_output, assertions)


def command_keys(case: Case, inputs: Inputs) -> dict[int, str]:
    """By each `command` check's place among the assertions. Its label and weight can change without a new run."""
    return {
        place: fingerprint(check.run, check.exit_code, check.pattern, check.negate, inputs.tree(check.files))
        for place, check in enumerate(case.assertions)
        if isinstance(check, Command)
    }


def _portable(value: object, inputs: Inputs) -> object:
    if isinstance(value, tuple):
        return [_portable(item, inputs) for item in value]
    return inputs.digest(value.source) + value.to if isinstance(value, Fixture) else value
