import json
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
        (case_yaml(graders=[{"type": "baseline", "criteria": "x"}]), "baseline_file"),
        (case_yaml({"prompt": None}), "has no prompt"),
        ("a: [", "not valid YAML"),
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


def test_a_solution_lies_in_a_file_of_its_own_that_the_agent_never_sees(author):
    author.write({"evals/c/case.yaml": case_yaml(context={"add_dirs": ["."]}), "evals/c/solution.yaml": "answer: x"})
    (case,) = author.suite().cases
    assert (case.solution.answer, case.fixtures) == ("x", ())


def test_added_folders_become_fixtures(author):
    author.write({"evals/c/case.yaml": case_yaml(context={"add_dirs": ["data"]}), "evals/c/data/a.csv": "1"})
    assert [fixture.to for fixture in author.suite().cases[0].fixtures] == ["data/a.csv"]


def session(*messages):
    return "".join(json.dumps({"type": role, "message": {"content": content}}) + "\n" for role, content in messages)


SESSION = '{"type": "summary"}\n' + session(
    ("user", "List them."),
    ("assistant", [{"type": "text", "text": "Looking."}]),
    ("assistant", [{"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "ls"}}]),
    ("user", [{"type": "tool_result", "tool_use_id": "t1", "content": [{"type": "text", "text": "a.md"}]}]),
    ("assistant", [{"type": "text", "text": "One file."}]),
)


def test_a_history_is_kept_whole_and_read_as_messages(author):
    author.write({"evals/c/case.yaml": case_yaml(context={"history_file": "h.jsonl"}), "evals/c/h.jsonl": SESSION})
    history = author.suite().cases[0].history
    assert history.transcript == SESSION
    assert [(said.role, said.text, [call.output for call in said.calls]) for said in history.messages] == [
        ("user", "List them.", []),
        ("assistant", "Looking.", ["a.md"]),
        ("assistant", "One file.", []),
    ]
    assert "h.jsonl:7: not a message" in author.write({"evals/c/h.jsonl": SESSION + "[1]"}).refusal()


def test_a_baseline_grader_is_a_claim_with_a_reference_that_the_agent_never_sees(author):
    grader = {"type": "baseline", "baseline_file": "good.jsonl", "criteria": "Is short"}
    case = case_yaml(graders=[grader], context={"add_dirs": ["."]})
    (case,) = author.write({"evals/c/case.yaml": case, "evals/c/good.jsonl": SESSION, "evals/c/a.md": ""}).suite().cases
    assert case.assertions[0].label == "Is short"
    assert case.assertions[0].reference.endswith("returned: a.md\n\nassistant: One file.")
    assert [fixture.to for fixture in case.fixtures] == ["a.md"]


def test_the_prompts_front_matter_overrides_the_case_file(author):
    header = "---\nenv: {EVAL_B: two}\ntags: [b]\ndisallowed_tools: [Bash]\nbaseline_prompt: Plainly.\n---\nGo."
    author.write({"evals/c/case.yaml": case_yaml({"env": {"EVAL_A": "one"}}, tags=["a"]), "evals/c/prompt.md": header})
    (case,) = author.suite().cases
    assert (case.env, case.tags, case.disallowed_tools) == ({"EVAL_B": "two"}, ("b",), ("Bash",))
    assert case.baseline_prompt == "Plainly."


@pytest.mark.parametrize(("declared", "arm"), [("tracker", "with_skill"), ("other", None)])
def test_mocks_come_from_the_suite_the_group_and_the_case(author, declared, arm):
    author.write({".claude-plugin/plugin.json": {"name": "kit", "mcpServers": {declared: {"command": "x"}}}})
    author.write({f"evals/{path}.md": path for path in ("mocks/tracker/a", "g/mocks/tracker/b", "g/c/mocks/tracker/a")})
    (case,) = (
        author.write({"evals/g/c/case.yaml": case_yaml(graders=[GRADER | {"target": "mock_calls"}, GRADER])})
        .suite()
        .cases
    )
    assert [tool.body for tool in case.mcp_servers[0].tools] == ["g/c/mocks/tracker/a", "g/mocks/tracker/b"]
    assert (case.assertions[0].target, case.assertions[0].arm) == ("mock_calls", arm)


def test_graders_for_the_plugins_arm_count_when_the_case_has_no_other(author):
    only = case_yaml(graders=[GRADER | {"arm": "with-only"}])
    (case,) = author.write({"evals/c/case.yaml": only}).suite().cases
    assert [assertion.counted for assertion in case.assertions] == [True]
