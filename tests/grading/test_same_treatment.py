"""The same actions give the same evidence and the same score, whichever arm takes them."""

import random
import re
from collections import defaultdict

from tests.support.scripted import call, say
from tests.support.skills import BODY, case, contains

GUIDE = "# Guide\n\nRun the scanner first.\nThen write the report.\nName it report.md.\n"
SCRIPT = "".join(f"echo item {n} of the checklist\n" for n in range(200))
ACTIONS = [
    call("read_file", path="copy-of-guide.md"),
    call("write_file", path="report.md", content=GUIDE),
    call("read_file", path="report.md"),
    call("write_file", path="run.sh", content=f"{SCRIPT}sh /skills/signer/run.sh\n{SCRIPT}"),
    call("write_file", path="skills/signer/SKILL.md", content=f"{BODY}\n"),
    call("read_file", path="skills/signer/SKILL.md"),
    call("edit_file", path="copy-of-guide.md", old_text="scanner", new_text="linter"),
    call("write_file", path="node_modules/a/index.js", content="scanner"),
    call("list_files"),
]
ASSERTIONS = [
    "It shows `Run the linter first.`",
    "It shows `text of the skill's file`",
    "It shows `sh /skills/signer/run.sh`",
    contains("Then write the report.", target="trace"),
    contains("zanzibar", target="trace"),
    contains("Working", target="messages"),
    {"type": "tool_used", "tool": "read_file", "succeeded": True},
    {"type": "tool_order", "tools": ["write_file", "read_file"]},
    {"type": "file_unchanged", "path": "*.md"},
]
SEEDS = range(12)


def agent(request):
    chance = random.Random(int(re.search(r"Task (\d+)", request.text)[1]))
    actions = chance.choices(ACTIONS, k=chance.randint(1, 5))
    return actions[request.turn] if request.turn < len(actions) else say(chance.choice(["Working on it.", BODY]))


def test_the_same_actions_give_the_same_evidence_and_score_in_both_arms(cli, model, make_skill):
    model.agent = agent
    fixture = [{"from": "evals/files/guide.md", "to": "copy-of-guide.md"}]
    cases = [case(*ASSERTIONS, prompt=f"Task {seed}.", files=fixture) for seed in SEEDS]
    skill = make_skill(*cases, files={"references/guide.md": GUIDE, "evals/files/guide.md": f"Ours:\n{GUIDE}"})
    result = cli("run", skill, "--sandbox", "folder", "--json").json
    shown, given = defaultdict(list), defaultdict(list)
    for request in model.asked("grader"):
        if task := re.search(r"Task (\d+)", request.text):
            shown[task[1]].append(request.text)
    for run in result["runs"]:
        given[run["eval_id"]].append(run["expectations"])
    assert [first == second for first, second in shown.values()] == [True] * len(SEEDS)
    assert [first == second for first, second in given.values()] == [True] * len(SEEDS)
    outcomes = [{arms[0][place]["passed"] for arms in given.values()} for place in range(len(ASSERTIONS))]
    assert outcomes == [{True, False}] * len(ASSERTIONS), "the seeds should make each assertion pass and fail"
