"""A plugin is loaded whole, inside the container, and in its own arm alone."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.agents.direct import CLAUDE, run_directly
from tests.agents.triage import triage
from tests.support.scripted import call, say, steps
from tests.support.skills import ROOT, case, contains, skill_text
from tests.support.wire import Reply

pytestmark = pytest.mark.docker

SERVER = """
import json, os, sys
open("/workspace/started.txt", "w").close()
for line in sys.stdin:
    request = json.loads(line)
    results = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "where", "version": "1"}},
        "tools/list": {"tools": [{"name": "host", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "HOST " + os.uname().nodename}]},
    }
    if "id" in request:
        known = request["method"] in results
        outcome = {"result": results[request["method"]]} if known else {"error": {"code": -32601, "message": ""}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True)
"""
STDIO_SERVER = {
    ".mcp.json": json.dumps({"mcpServers": {"where": {"command": "python3", "args": ["${CLAUDE_PLUGIN_ROOT}/s.py"]}}}),
    "s.py": SERVER,
}
AT_START = {"SessionStart": [{"hooks": [{"type": "command", "command": "echo HOOKED-$((6*7))"}]}]}
HOOK = {"hooks/hooks.json": json.dumps({"hooks": AT_START})}
HOST_TOOL = "mcp__plugin_kit_where__host"


def test_the_example_scores_as_it_does_under_claude_plugin_eval(cli, model, tmp_path):
    model.agent = triage
    plugin = shutil.copytree(ROOT / "examples/triage-plugin", tmp_path / "triage")
    archive = Path(shutil.make_archive(tmp_path / "triage", "tar", plugin)).read_bytes()
    flags = "--trust-plugin --no-publish --runs 1 --model claude-haiku-4-5"
    _, table = run_directly(model, "claude-code", f"tar -x && {CLAUDE} plugin eval . {flags}", archive)
    theirs = {name: [float(a), float(b)] for name, a, b in re.findall(r"^(\S+-bug) +([\d.]+) +([\d.]+)", table, re.M)}

    ran = cli("validate", plugin, "--epochs", 1, "--model", "anthropic/claude-haiku-4-5", "--json")
    ours = {}
    for run in ran.json["runs"]:
        ours.setdefault(run["eval_id"], []).append(run["result"]["pass_rate"])
    assert ours == theirs == {"known-bug": [1, 0], "new-bug": [1, 0]}
    assert "Using Claude Code, because triage declares the plugin's hooks, the subagent duplicate-finder" in ran.err
    assert all(one["passed"] for run in ran.json["runs"] if run["skill_loaded"] for one in run["expectations"])


def test_a_hook_runs_in_the_plugins_arm_alone_and_the_built_in_agent_says_that_it_ignores_it(cli, model, make_plugin):
    plugin = make_plugin(HOOK | {"skills/signer/SKILL.md": skill_text()}, case())
    cli("run", plugin)
    assert sorted(("HOOKED-42" in r.raw, "kit:signer" in r.raw) for r in model.requests) == [
        (False, False),
        (True, True),
    ]
    notes = cli("iterate", plugin, "--agent", "builtin", "--json").json["notes"]
    assert any("the plugin's hooks" in note for note in notes)


def test_a_plugin_with_no_skill_runs_its_command_and_its_server_in_the_container(cli, model, make_plugin):
    command = {"commands/locate.md": "Find where $ARGUMENTS runs, with ${CLAUDE_PLUGIN_ROOT}/s.py."}
    plugin = make_plugin(STDIO_SERVER | command, case(prompt="/kit:locate it"))
    model.agent = steps(call(HOST_TOOL))
    cli("iterate", plugin, "--model", "anthropic/claude-haiku-4-5")
    assert "Find where it runs, with /skills/.plugin/s.py." in model.requests[0].text
    assert "HOST sandbox" in model.requests[-1].text


@pytest.mark.parametrize(
    ("agent", "provider", "ask"),
    [
        ("builtin", "anthropic", call(HOST_TOOL, name="a")),
        ("claude-code", "anthropic", call(HOST_TOOL, name="a")),
        ("codex", "openai", Reply(tool="host", namespace="mcp__plugin_kit_where", arguments={"name": "a"})),
    ],
)
def test_a_mock_replaces_the_server_under_one_name_for_every_agent(
    cli, model, make_plugin, monkeypatch, agent, provider, ask
):
    monkeypatch.setenv("OPENAI_API_KEY", "scripted-key")
    files = {
        "skills/signer/SKILL.md": skill_text(),
        "evals/mocks/where/host.md": "---\nexpect:\n  name: string\n---\nMOCK {{input.name}}\n",
    }
    checks = [{"type": "tool_used", "tool": HOST_TOOL}, {"type": "file_exists", "path": "started.txt", "negate": True}]
    plugin = make_plugin(STDIO_SERVER | files, case(*checks), case(contains("done"), prompt="BREAK"))
    wrong = Reply(tool=ask.tool, namespace=ask.namespace, arguments={"name": 1})
    model.agent = lambda request: steps(wrong if "BREAK" in request.text else ask)(request)
    runs = cli("iterate", plugin, "--agent", agent, "--provider", provider, "--json").json["runs"]
    assert [run["result"]["pass_rate"] for run in runs] == [1, 0]
    assert sorted(("BREAK" in r.text, "MOCK a" in r.text) for r in model.requests) == [
        (False, False),
        (False, True),
        (True, False),
    ]


def test_a_skill_inside_a_plugin_finds_the_plugins_files_but_gets_none_of_its_hooks(cli, model, make_plugin):
    files = HOOK | {"data.txt": "PLUGIN-DATA"}
    plugin = make_plugin(files | {"skills/signer/SKILL.md": skill_text("Read ${CLAUDE_PLUGIN_ROOT}/data.txt.")}, case())
    model.agent = steps(call("Bash", command="cat ${CLAUDE_PLUGIN_ROOT}/data.txt"))
    cli("iterate", plugin / "skills/signer", "--agent", "claude-code")
    assert ("PLUGIN-DATA" in model.requests[-1].text, "HOOKED" in model.requests[-1].raw) == (True, False)


@pytest.mark.parametrize(
    ("agent", "provider"), [("builtin", "anthropic"), ("claude-code", "anthropic"), ("codex", "openai")]
)
def test_a_case_continues_its_history_which_no_check_counts(cli, model, make_skill, monkeypatch, agent, provider):
    monkeypatch.setenv("OPENAI_API_KEY", "scripted-key")
    said = [
        ("user", "My name is Ada."),
        ("assistant", [{"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {"command": "date"}}]),
        ("user", [{"type": "tool_result", "tool_use_id": "toolu_1", "content": "Monday"}]),
        ("assistant", [{"type": "text", "text": "Hello."}]),
    ]
    ids = [None, *(f"00000000-0000-4000-8000-00000000000{n}" for n in range(len(said)))]
    lines = (
        {"type": role, "uuid": ids[n + 1], "parentUuid": ids[n], "sessionId": ids[1], "isSidechain": False}
        | {"timestamp": f"2026-01-01T00:00:0{n}.000Z", "message": {"id": f"m{n}", "role": role, "content": content}}
        for n, (role, content) in enumerate(said)
    )
    model.agent = lambda _: say("done")
    checks = [contains("done"), {"type": "tool_used", "tool": "bash", "negate": True}]
    skill = make_skill(
        case(*checks, history_file="evals/h.jsonl", turns=["Again."]),
        files={"evals/h.jsonl": "\n".join(map(json.dumps, lines)) + "\n"},
    )
    (run,) = cli("iterate", skill, "--agent", agent, "--provider", provider, "--json").json["runs"]
    assert run["result"]["pass_rate"] == 1
    for request in model.requests:
        assert [request.text.count(words) for words in ("My name is Ada.", "Monday", "Do the work.")] == [1, 1, 1]
    assert len(model.requests) == 2
