"""Each agent's own rules, and the choice between agents."""

import json
import subprocess
import sys
from typing import get_args

import pytest

from skill_eval_inspect.agents.adapters import ADAPTERS, adapter_for
from skill_eval_inspect.agents.choosing import choose_agent, not_honoured
from skill_eval_inspect.agents.denials import Denials
from skill_eval_inspect.agents.expansion import Substitution, listed_description
from skill_eval_inspect.config.choices import AgentName
from skill_eval_inspect.mcp_mocks.servers import MockServer
from skill_eval_inspect.skill.plugin import read_plugin
from skill_eval_inspect.skill.skill import Subject, read_skill
from tests.support.skills import skill_text, write


def skill_with(folder, files=None, **parts):
    return read_skill(write(folder, {"SKILL.md": skill_text(**parts)} | (files or {})) / "SKILL.md")


def test_every_agent_has_an_adapter_that_loads_without_inspect():
    assert set(ADAPTERS) == set(get_args(AgentName))
    check = "import sys, skill_eval_inspect.agents.choosing; sys.exit('inspect_ai' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("$ARGUMENTS", '123 "a $0 b"'),
        ("$ARGUMENTS[1] $0 $1", "a $0 b 123 a $0 b"),
        ("$ARGUMENTS[7] $9 $1a", "$ARGUMENTS[7] $9 $1a"),
        ("$issue-x on $branch [$extra]", "123-x on a $0 b []"),
        ("$issues $issue[0] ${issue}", "$issues $issue[0] ${issue}"),
        (r"\$1.00 \$ARGUMENTS \$issue", "$1.00 $ARGUMENTS $issue"),
        (r"\$HOME \$ 5 \\$0", r"\$HOME \$ 5 \\123"),
        ("${CLAUDE_EFFORT} $CLAUDE_EFFORT ${CLAUDE_OTHER}", "low $CLAUDE_EFFORT ${CLAUDE_OTHER}"),
    ],
)
def test_placeholders_are_replaced_as_claude_code_replaces_them(written, read):
    """Each pair follows what Claude Code 2.1.358 sent for a skill with these arguments."""
    assert Substitution('123 "a $0 b"', ["issue", "branch", "extra"], {"CLAUDE_EFFORT": "low"}).apply(written) == read


def test_a_listed_description_is_joined_and_cut_as_claude_code_does_it(tmp_path):
    assert (
        listed_description(skill_with(tmp_path, description="Signs.", extra="when_to_use: Often.\n"))
        == "Signs. - Often."
    )
    assert listed_description(skill_with(tmp_path, description="", body="# First line\nMore.")) == "First line"
    assert (
        len(listed_description(skill_with(tmp_path, description="x" * 1000, extra=f"when_to_use: {'y' * 1000}\n")))
        == 1536
    )


@pytest.mark.parametrize(
    ("agent", "prompt", "arguments"),
    [
        ("claude-code", "/signer a b", "a b"),
        ("claude-code", "Use /signer.", None),
        ("claude-code", "Use $signer.", None),
        ("codex", "Use $signer.", ""),
        ("codex", "Use $signer-two.", None),
        ("codex", "/signer a", None),
    ],
)
def test_a_bare_prompt_invokes_a_skill_by_the_agents_own_syntax(agent, prompt, arguments):
    assert adapter_for(agent).invocation(prompt, "signer", bare=True) == arguments


def test_each_agent_has_its_own_way_to_keep_a_skill_from_the_model(tmp_path):
    by_policy = skill_with(tmp_path / "a", {"agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n"})
    by_front_matter = skill_with(tmp_path / "b", extra="disable-model-invocation: yes\n")
    assert [adapter_for("codex").model_may_load(skill) for skill in (by_policy, by_front_matter)] == [False, True]
    assert [adapter_for("claude-code").model_may_load(skill) for skill in (by_policy, by_front_matter)] == [True, False]


@pytest.mark.parametrize(
    ("extra", "files", "ignored"),
    [
        ("", {}, []),
        ("", {".mcp.json": json.dumps({"mcpServers": {"mocked": {}}})}, []),
        ("context: fork\n", {}, ["`context: fork` in signer"]),
        ("hooks:\n  Stop: []\n", {}, ["`hooks` in signer"]),
        ("", {"hooks/hooks.json": '{"hooks": {"Stop": []}}'}, ["the plugin's hooks"]),
        ("", {"agents/a.md": "A.", "commands/c.md": "C."}, ["the subagent a", "the command /c"]),
        ("", {".mcp.json": json.dumps({"mcpServers": {"real": {}}})}, ["the MCP server real"]),
    ],
)
def test_claude_code_is_chosen_for_what_only_it_does(tmp_path, extra, files, ignored):
    skill = skill_with(tmp_path / "skills/signer", extra=extra)
    plugin = read_plugin(write(tmp_path, {".claude-plugin/plugin.json": '{"name": "kit"}'} | files))
    subject, mocks = (
        Subject(name="kit", folder=tmp_path, skills=(skill,), plugin=plugin),
        [MockServer(name="mocked", tools=())],
    )
    chosen = choose_agent(subject, mocks)
    assert (not_honoured("builtin", subject, mocks), not_honoured("claude-code", subject, mocks)) == (ignored, [])
    assert chosen.name == ("claude-code" if ignored else "builtin")
    assert all(part in chosen.reason for part in ignored)
    assert choose_agent(subject, mocks, containers=False).name == "builtin"


@pytest.mark.parametrize(
    ("rule", "tool", "arguments", "denied"),
    [
        ("Bash(git push:*)", "bash", {"command": "make && git push origin"}, True),
        ("Bash(git push *)", "bash", {"command": "git push"}, True),
        ("Bash(git push:*)", "bash", {"command": "echo git push; git pushy"}, False),
        ("Read(./secret/**)", "read_file", {"path": "/workspace/secret/a/b"}, True),
        ("Read(//etc/**)", "read_file", {"path": "../etc/passwd"}, True),
        ("Edit(*.lock)", "write_file", {"path": "a.lock"}, True),
        ("Edit(*.lock)", "read_file", {"path": "a.lock"}, False),
        ("Skill(signer)", "skill", {"name": "signer"}, True),
    ],
)
def test_a_rule_denies_some_of_a_tools_calls(rule, tool, arguments, denied):
    assert (Denials([rule]).rule_against(tool, arguments) == rule) == denied
    assert not Denials([rule]).hides(tool)


def test_a_name_hides_a_tool_or_a_whole_server():
    denials = Denials(["Write", "mcp__a", "mcp__b__get_*"])
    tools = ["write_file", "bash", "mcp__a__x", "mcp__ab__x", "mcp__b__get_one", "mcp__b__put"]
    assert list(filter(denials.hides, tools)) == ["write_file", "mcp__a__x", "mcp__b__get_one"]
