import pytest
from pydantic import ValidationError

from skill_eval_inspect.checks.kinds import Contains, FileExists, FileUnchanged, Regex
from skill_eval_inspect.records.steps import Passage
from tests.grading.runs import called, finished, mocked, ran, said

STEPS = (
    said("From history.", turn=0),
    said("Looking first."),
    ran('cat guide; echo "hi"', "Run the scanner.\nhi").model_copy(update={"passages": (Passage(0, 16, "a/b.md"),)}),
    said("Delegated words.", subagent="helper"),
    said("Which branch?"),
    said("Use main.", "user", turn=2),
    called("mcp__tracker__find", "found it", turn=2, q="x").model_copy(update={"kind": "mock"}),
    mocked("gh", "pr view", failed=True, turn=2),
    said("Pushed.", turn=2),
)


@pytest.mark.parametrize(
    ("keys", "step"),
    [
        ({"value": "Pushed."}, 9),
        ({"value": "Which branch?", "turn": 1}, 5),
        ({"value": "Looking", "target": "messages"}, 2),
        ({"value": "Pushed.", "target": "messages", "turn": 2}, 9),
        ({"value": 'echo "hi"', "target": "trace"}, 3),
        ({"value": '{"command":"cat guide', "target": "trace"}, 3),
        ({"value": "a/b.md]\nhi", "target": "trace"}, 3),
        ({"value": "Delegated", "target": "trace"}, 4),
        ({"value": '"input":{"q":"x"},"output":"found it","verdict":"ok"', "target": "mock_calls"}, 7),
        ({"value": '"tool":"gh","input":"pr view","output":"","isError":true', "target": "mock_calls"}, 8),
    ],
)
def test_a_content_check_reads_its_target_and_points_at_the_step(tmp_path, keys, step):
    verdict = Contains(**keys).verdict(finished(tmp_path, *STEPS))
    assert (verdict.passed, verdict.step) == (True, step)


@pytest.mark.parametrize(
    "keys",
    [
        {"value": "Looking", "turn": 1},
        {"value": "Pushed.", "target": "messages", "turn": 1},
        {"value": "Use main.", "target": "messages"},
        {"value": "Delegated", "target": "messages"},
        {"value": "From history.", "target": "trace"},
        {"value": "scanner", "target": "trace"},
        {"value": "guide", "target": "mock_calls"},
    ],
)
def test_it_reads_nothing_else(tmp_path, keys):
    assert Contains(**keys, negate=True).verdict(finished(tmp_path, *STEPS)).passed


def test_a_call_is_counted_once_in_the_trace(tmp_path):
    assert Regex(pattern="cat guide", target="trace", count=1).verdict(finished(tmp_path, *STEPS)).passed


@pytest.mark.parametrize("negate", [False, True])
def test_a_turn_that_never_came_fails_either_way(tmp_path, negate):
    verdict = Contains(value="x", turn=3, negate=negate).verdict(finished(tmp_path, *STEPS))
    assert (verdict.passed, verdict.evidence) == (False, "the run ended before turn 3")


@pytest.mark.parametrize("keys", [{"turn": 1}, {"target": "trace"}])
def test_a_path_takes_no_turn_or_target(keys):
    with pytest.raises(ValidationError):
        Contains(value="x", path="a.txt", **keys)


@pytest.mark.parametrize(
    ("check", "passes"),
    [
        (FileExists(path="**/*.pyc"), True),
        (FileExists(path=".git/hooks/pre-commit", created=True), True),
        (FileExists(path="**/pre-commit"), False),
        (FileExists(path="**/b.js"), False),
        (FileExists(path="**/b.js", negate=True), False),
        (Contains(path="**/b.js", value="console.log"), False),
        (FileExists(path="web/node_modules"), True),
        (FileUnchanged(path="tests/**"), True),
        (FileUnchanged(path="node_modules/**"), False),
        (Contains(path="**/*.js", value="console.log"), False),
        (Contains(path="node_modules/**/*.js", value="console.log"), True),
        (Contains(path="**/*.pyc", value="compiled"), True),
    ],
    ids=lambda value: getattr(value, "label", None),
)
def test_dependency_folders_exist_but_do_not_stand_for_the_projects_own_files(tmp_path, check, passes):
    made = {"tests/__pycache__/a.pyc": "compiled", ".git/hooks/pre-commit": "", "node_modules/a/b.js": "console.log"}
    run = finished(tmp_path, made=made, given={"tests/a.py": "", "app.js": ""}, closed=("web/node_modules",))
    assert check.verdict(run).passed is passes
