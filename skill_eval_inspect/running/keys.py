"""Hashes of what a suite asks. They follow files' contents, never their place on this machine."""

from skill_eval_inspect.frozen import fingerprint
from skill_eval_inspect.running.inputs import Inputs
from skill_eval_inspect.suite.assertions import Command, Fixture
from skill_eval_inspect.suite.cases import Case


def case_key(case: Case, inputs: Inputs) -> str:
    asked = case.model_dump(exclude={"id", "name", "limits", "fixtures", "assertions", "blocked"})
    assertions = [{name: _portable(value, inputs) for name, value in assertion} for assertion in case.assertions]
    return fingerprint(asked, inputs.tree(case.fixtures), assertions)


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
