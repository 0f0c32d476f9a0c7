import subprocess

import pytest

from skill_eval_inspect.checks.assertions import Claim
from skill_eval_inspect.checks.kinds import FileExists, Regex, ToolOrder, ToolUsed
from skill_eval_inspect.suite.dialects import scaffolds

GRADER = {"name": "g", "type": "regex", "pattern": "x"}


def case_yaml(execution=(), **keys):
    return {"schema_version": "1.1", "execution": {"prompt": "Go.", **dict(execution)}, "graders": [GRADER], **keys}


def test_a_folder_of_markdown_is_a_case(author):
    author.write(
        {
            "evals/smoke/short/prompt.md": "---\nmax_turns: 4\ntimeout_seconds: 50\ntags: [a]\n"
            "allowed_tools: [Read, Glob, Grep, Skill]\n---\n\nWrite them.\n",
            "evals/smoke/short/graders/a.md": "---\ntype: llm\nweight: 2\narm: with-only\n---\nIs short.\n",
            "evals/smoke/short/graders/b.md": "---\ntype: regex\nflags: gi\nmatch: not_contains\n---\ntodo\n",
            "evals/results/2026/prompt.md": "Not a case.",
        }
    )
    suite = author.suite()
    (case,) = suite.cases
    assert (case.id, case.prompt, case.tools) == ("short", "Write them.", ("read_file", "list_files"))
    assert (case.limits.turns, case.limits.seconds, suite.problems) == (4, 50, ())
    assert case.assertions == (
        Claim(text="Is short.", weight=2, arm="with_skill"),
        Regex(text="b", pattern="(?i)todo", negate=True),
    )


@pytest.mark.parametrize(
    ("grader", "check"),
    [
        (GRADER | {"target": {"source": "file", "path": "a.txt"}}, Regex(text="g", pattern="x", path="a.txt")),
        (GRADER | {"target": "files", "match": "count:0"}, Regex(text="g", pattern="x", target="files", count=0)),
        ({"type": "file_exists", "path": "*.md", "exists": False}, FileExists(path="*.md", created=True, negate=True)),
        (
            {"type": "tool_used", "tool": "Bash", "input_match": "git", "max": 2},
            ToolUsed(tool="bash", pattern="git", max=2),
        ),
        (
            {"type": "tool_order", "before": "Read", "after": {"tool": "Edit", "input_match": "a"}},
            ToolOrder(tools=[{"tool": "read_file"}, {"tool": "edit_file", "pattern": "a"}], first_calls=True),
        ),
    ],
)
def test_each_grader_becomes_a_check(author, grader, check):
    assert author.write({"evals/c/case.yaml": case_yaml(graders=[grader])}).suite().cases[0].assertions == (check,)


@pytest.mark.parametrize(
    ("case", "named"),
    [
        (case_yaml(context={"history_file": "h.jsonl"}), "history_file"),
        (case_yaml({"allowed_tools": ["WebFetch"]}), "WebFetch"),
        (case_yaml(graders=[{"type": "baseline", "criteria": "x"}]), "baseline"),
        (case_yaml(graders=[GRADER | {"target": "mock_calls"}]), "mock_calls"),
        (case_yaml(graders=[{"type": "tool_used", "tool": "Agent"}]), "Agent"),
        (case_yaml(context={"scaffold_script": "absent.sh"}), "absent.sh"),
    ],
)
def test_what_cannot_be_honoured_blocks_that_case_by_name(author, case, named):
    blocked, other = author.write({"evals/a/case.yaml": case, "evals/b/case.yaml": case_yaml()}).suite().cases
    assert named in blocked.blocked
    assert other.blocked is None


@pytest.mark.parametrize("script", ['echo "it\'s" > seed.txt\r\n', 'cp -r "$(dirname "$0")"/. .'])
def test_a_scaffold_script_becomes_setup_that_holds_no_grader(author, tmp_path, monkeypatch, script):
    monkeypatch.setattr(scaffolds, "_HOME", str(tmp_path / "scaffold"))
    case = case_yaml(context={"scaffold_script": "make.sh"})
    author.write({"evals/c/case.yaml": case, "evals/c/make.sh": script, "evals/c/seed.txt": "it's\n"})
    (workspace := tmp_path / "workspace").mkdir()
    for command in author.suite().cases[0].setup:
        subprocess.run(["sh", "-c", command], cwd=workspace, check=True)
    assert (workspace / "seed.txt").read_text() == "it's\n"
    assert not (workspace / "case.yaml").exists()
    assert not (tmp_path / "scaffold").exists()


def test_added_folders_become_fixtures(author):
    author.write({"evals/c/case.yaml": case_yaml(context={"add_dirs": ["data"]}), "evals/c/data/a.csv": "1"})
    assert [fixture.to for fixture in author.suite().cases[0].fixtures] == ["data/a.csv"]
