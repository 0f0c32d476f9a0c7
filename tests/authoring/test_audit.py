"""`audit` names what makes a suite unfair or unable to fail, and `--apply` writes only its stored edits."""

import json

import pytest

from tests.authoring.scripted_author import author
from tests.support.scripted import say
from tests.support.skills import FILE_TOOLS, case, command, contains, skill_text, write

UNFAIR = """\
# Kept by the signing team.
evals:
  - id: 1
    prompt: /signer sign the letter   # as users type it
    assertions:
      - The letter is signed
      - Runs scripts/sign.sh
      - {type: tool_used, tool: read_file, pattern: sign.sh}
    must_not: [Changes the date or the address]

  - id: 2
    prompt: Total sales.csv and last year's report.
    files:
      - assets/sales.csv
      - scripts/sign.sh
    turns: [Now /signer it]
    assertions: [Gives the total]
"""
MENDED = """\
# Kept by the signing team.
evals:
  - id: 1
    prompt: /signer sign the letter   # as users type it
    baseline_prompt: "Sign the letter."
    assertions:
      - The letter is signed
      - {"text": "Runs scripts/sign.sh", "arm": "with_skill"}
      - {type: tool_used, tool: read_file, pattern: sign.sh, "arm": "with_skill"}
    must_not: ["Changes the date", "Changes the address"]

  - id: 2
    prompt: Total sales.csv and last year's report.
    files: [{"from": "evals/files/from-skill/assets/sales.csv", "to": "assets/sales.csv"}]
    turns: ["Now sign it"]
    assertions: [Gives the total]
"""


def review(prompt):
    if prompt.startswith("Total"):
        turns = [{"turn": 1, "text": "Now sign it"}]
        return {
            "skill_only_files": ["scripts/sign.sh"],
            "missing_inputs": ["last year's report"],
            "reworded_turns": turns,
        }
    split = {"assertion": 4, "parts": ["Changes the date", "Changes the address"]}
    return {"baseline_prompt": "Sign the letter.", "skill_only_assertions": [2, 3], "compound_assertions": [split]}


def kinds(report):
    return [(finding["case_id"], finding["kind"]) for finding in report["findings"]]


@pytest.fixture
def unfair(tmp_path, model):
    model.proposer = author(review=review, not_exercised=["Signing in French"])
    files = {"evals/evals.yaml": UNFAIR, "assets/sales.csv": "1\n2\n", "scripts/sign.sh": "echo signed"}
    return write(tmp_path / "signer", files | {"SKILL.md": skill_text(), "skill-eval.toml": FILE_TOOLS})


def test_the_stored_edits_bring_every_case_into_the_lift(cli, model, unfair):
    suite = unfair / "evals/evals.yaml"
    shown = cli("audit", unfair, "--sandbox", "folder", code=1).out
    assert '+    baseline_prompt: "Sign the letter."' in shown
    assert all(words in shown for words in ("last year's report", "Signing in French", "--apply"))
    assert suite.read_text() == UNFAIR

    calls = model.calls
    for _ in range(2):
        cli("audit", unfair, "--apply")
        assert (suite.read_text(), model.calls) == (MENDED, calls)
    benchmark = cli("validate", unfair, "--epochs", 1, "--sandbox", "folder", "--json").json
    assert ([one["excluded"] for one in benchmark["cases"]], benchmark["lift"]["cases"]) == ([None, None], 2)


def test_with_no_key_it_says_what_it_skipped(cli, model, monkeypatch, unfair):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    report = cli("audit", unfair, "--sandbox", "folder", "--apply", "--json", code=1).json
    assert kinds(report) == [(1, "names_skill"), (2, "names_skill"), (2, "skill_file_as_fixture")]
    assert [finding["has_edit"] for finding in report["findings"]] == [False, False, True]
    assert "review was skipped" in report["skipped"][-1]
    assert (model.calls, (unfair / "evals/files/from-skill/scripts/sign.sh").read_text()) == (0, "echo signed")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rewrites": [{"path": "evals/evals.yaml", "before": "older", "after": ""}]}, "has changed since the audit"),
        ({"rewrites": [{"path": "SKILL.md", "before": skill_text(), "after": ""}]}, "is not this suite"),
        ({"copies": [{"source": "skill-eval.toml", "to": "evals/files/from-skill/a"}]}, "is no fixture"),
        ({"copies": [{"source": "assets/sales.csv", "to": "../a"}]}, "outside"),
    ],
)
def test_a_stored_audit_that_does_not_fit_writes_nothing(cli, unfair, change, message):
    write(unfair, {"evals/workspace/audit-1/audit.json": json.dumps({"skill": "signer", "cases": 2} | change)})
    before = {path: path.read_bytes() for path in unfair.parent.rglob("*") if path.is_file()}
    assert message in cli("audit", unfair, "--apply", code=2).err
    assert {path: path.read_bytes() for path in unfair.parent.rglob("*") if path.is_file()} == before


def test_a_plugin_case_gets_its_baseline_prompt_in_its_front_matter(cli, model, tmp_path):
    model.proposer = author(review=lambda prompt: {"baseline_prompt": "Sign it."})
    files = {"evals/a/prompt.md": "/signer it\n", "evals/a/graders/g.md": "---\ntype: llm\n---\nIs signed"}
    skill = write(tmp_path / "signer", files | {"SKILL.md": skill_text()})
    cli("audit", skill, "--apply")
    assert (skill / "evals/a/prompt.md").read_text() == '---\nbaseline_prompt: "Sign it."\n---\n/signer it\n'


def test_an_expected_output_that_is_graded_whole_is_split_into_assertions(cli, model, make_skill):
    split = {"assertion": 1, "parts": ["Signs", "Dates"]}
    model.proposer = author(review=lambda prompt: {"compound_assertions": [split]})
    skill = make_skill({"prompt": "Go.", "expected_output": "Signs and dates"})
    cli("audit", skill, "--apply")
    assert cli("lint", skill, "--json").json["cases"][0]["assertions"] == ["Signs", "Dates"]


def test_a_review_that_fails_leaves_the_audit_incomplete(cli, model, make_skill):
    model.proposer = lambda request: say("I would rather not.")
    report = cli("audit", make_skill(case("Signs", prompt="/signer go")), "--json", code=3).json
    assert (kinds(report), report["complete"]) == ([(1, "names_skill")], False)


@pytest.mark.docker
def test_checks_are_tried_on_nothing_and_on_the_solution(cli, model, make_skill):
    made = {"type": "file_exists", "path": "out.txt"}
    guards = contains("oops", negate=True), {"type": "tool_used", "tool": "bash", "pattern": "^rm", "max": 0}
    skill = make_skill(
        case(made, *guards, contains("done"), "A sentence", solution="evals/solutions/one"),
        case(made, setup=["echo no database >&2; exit 4"], solution=["touch out.txt"]),
        case(made, command("true"), setup=["touch out.txt"]),
        case(made, contains("done"), solution={"commands": ["touch other.txt", "false"], "answer": "done"}),
        case(made, files=["evals/files/absent.txt"]),
        case(made, solution=["sh /skills/signer/make.sh"]),
        files={"evals/solutions/one/out.txt": "", "make.sh": "touch out.txt"},
    )
    report = cli("audit", skill, "--no-model", "--json", code=1).json
    failing = [(2, "setup_fails"), *[(3, "passes_on_nothing")] * 2, *[(4, "solution_fails")] * 2, (5, "cannot_run")]
    assert (kinds(report), model.calls) == (failing, 0)
    assert "no database" in report["findings"][0]["message"]
    assert "solution of case 1 gives no answer" in report["skipped"][1]
