import pytest

from skill_eval_inspect.checks.kinds import ToolOrder, ToolUsed
from skill_eval_inspect.checks.shell import commands_that_ran, parse_script
from tests.grading.runs import called, finished, mocked, ran


def uses(pattern, *steps, **keys):
    return len(ToolUsed(**{"tool": "bash", "pattern": pattern} | keys).uses(steps))


@pytest.mark.parametrize(
    ("script", "count"),
    [
        ("make && git push || echo no; git push | cat", 2),
        ("cd a\n(git push) &\n{ git push; }", 2),
        ("for r in a b; do git push $r; done; if git push; then :; fi", 2),
        ('echo "$(git push)" `git push`', 2),
        ("GIT_TRACE=1 git push", 1),
        ("time git push; timeout -v 60s sudo env A=1 /usr/bin/git push; nice sh -c 'git push'; time", 3),
        ("bash -lc 'make && git push'; eval \"git push\"", 2),
        ("sh <<'EOF'\nmake\ngit push\nEOF", 1),
        ("cat > a <<EOF && git push\ntext\nEOF", 1),
        ("git \\\npush", 1),
        ("echo 'make && git push'; git commit -m \"x; git push\"", 0),
        ("cat > notes <<'EOF'\ngit push\nEOF", 0),
        ("ls | sort | head\ngit push 2>&1", 1),
        ("ls | sort | head # few\n\nmake\ngit add -A && git push > log", 1),
        ("cat > a <<'EOF'; git push\ntext\nEOF", 1),
        ("git \\\n  push", 1),
        ("ls | xargs -I {} git push {}; sudo -u bob timeout -s KILL 60 git push", 2),
        ("bash -euo pipefail <<'EOF'\ngit push\nEOF", 1),
        ("make # && git push", 0),
        ("(" * 3000 + "git push" + ")" * 3000, None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_each_command_of_a_shell_call_counts_and_quoted_text_does_not(script, count):
    found = uses("^git push", ran(script))
    assert found <= 1 if count is None else found == count


@pytest.mark.parametrize(
    ("pattern", "script", "count"),
    [
        ("git push", "echo $(git push)", 1),
        ("git push", "make # then git push", 0),
        (r"curl .*\| *sh", "curl x | sh", 1),
        ('"command":"make', "make; ls", 1),
        ("> out.txt$", "cd a && make > out.txt", 1),
        ("openpyxl", "python - <<EOF\nimport openpyxl\nEOF", 1),
        ("^python - ", "python - <<EOF\npass\nEOF", 1),
        ("^sudo", "make && sudo make install", 1),
        ("^export A=/b", "cd a; export A=/b", 1),
        ("^CI=1 make", "CI=1 make", 1),
        ("cd a && make", "cd a && make", 1),
        (r"^rm .*\.env", "rm a.tmp; cat .env", 0),
        (r"git push.*-f\b", "git push origin main\nrm -f x", 0),
        ("git push", "echo 'next: git push'; cat > README.md <<'EOF'\nThen run git push.\nEOF", 0),
        ("git push", 'echo "pushed: $(git push)"', 1),
        ("echo .*done", 'echo "all done"', 1),
        ("fix: ", 'git commit -m "fix: a typo"', 1),
    ],
)
def test_a_pattern_may_reach_into_arguments_or_across_commands(pattern, script, count):
    assert uses(pattern, ran(script)) == count


def test_a_command_given_as_words_keeps_its_quoting_and_a_description_is_not_run():
    assert uses("^git push", called("bash", command=["bash", "-lc", "make && git push"])) == 1
    assert uses("git push", called("bash", command="make", description="Build before git push")) == 0


@pytest.mark.parametrize(
    ("script", "calls", "places"),
    [
        ("for i in 1 2; do gh view $i; done; touch x; gh merge", ["view 1", "view 2", "merge"], [0, 0, 2]),
        ("sh -c true; touch x; sh open.sh", ["create"], [3]),
        ("false && gh close; gh list; gh list", ["list", "list"], [2, 3]),
    ],
)
def test_a_mocked_call_belongs_to_the_command_that_could_have_made_it(script, calls, places):
    assert commands_that_ran([("gh", arguments) for arguments in calls], parse_script(script).commands) == places


def test_succeeded_tells_calls_by_how_they_ended():
    steps = ran("pytest", failed=True), ran("pytest"), ran("pytest")
    assert [uses("pytest", *steps, succeeded=wanted) for wanted in (None, True, False)] == [3, 2, 1]


def test_a_subagents_calls_count_and_those_of_the_history_do_not():
    assert uses("make", ran("make", turn=0), ran("make", subagent="builder")) == 1


def test_an_mcp_tool_is_named_with_or_without_its_server():
    step = called("mcp__tracker__find", query="x")
    assert [uses(None, step, tool=tool) for tool in ("find", "mcp__tracker__find", "mcp__other__find")] == [1, 1, 0]


TESTS, PUSH, GH = {"tool": "bash", "pattern": "^pytest"}, {"tool": "bash", "pattern": "^git push"}, {"tool": "gh"}


@pytest.mark.parametrize(
    ("steps", "order"),
    [
        ([ran("pytest && git push")], [TESTS, PUSH]),
        ([ran("git push $(pytest)")], [TESTS, PUSH]),
        ([ran("gh pr view && git push"), mocked("gh")], [GH, PUSH]),
        ([ran("git push && gh pr create"), mocked("gh")], [PUSH, GH]),
        ([ran("git push && ./open.sh"), mocked("gh")], [PUSH, GH]),
        ([ran("sh open.sh && git push"), mocked("gh")], [GH, PUSH]),
    ],
)
def test_order_holds_within_one_call(tmp_path, steps, order):
    run = finished(tmp_path, *steps)
    assert [ToolOrder(tools=tools).verdict(run).passed for tools in (order, order[::-1])] == [True, False]


def test_a_verdict_points_at_its_step(tmp_path):
    verdict = ToolUsed(**PUSH, max=0).verdict(finished(tmp_path, ran("ls"), ran("make; git push -f")))
    assert (verdict.passed, verdict.step) == (False, 2)
    assert 'step 2 with "git push -f"' in verdict.evidence
