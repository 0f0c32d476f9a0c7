import shutil

import pytest

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.suite.loading import load_config, load_subject, load_suite
from skill_eval_inspect.suite.staged import plugin_files

CASE = {"prompt.md": "Go.", "graders/a.md": "---\ntype: regex\n---\ndone"}
PARTS = {
    "hooks/hooks.json": {"hooks": {"SessionStart": []}},
    "agents/reviewer.md": "Review.",
    "commands/ship.md": "Ship.",
    ".mcp.json": {"mcpServers": {"tracker": {"command": "serve"}}},
}


def plugin(author, files, **manifest):
    files = {".claude-plugin/plugin.json": {"name": "kit", **manifest}} | files
    return author.write({f"../kit/{name}": text for name, text in files.items()}).repository / "kit"


def case_in(folder):
    return {f"{folder}/one/{name}": text for name, text in CASE.items()}


def test_a_plugin_with_no_skill_is_a_subject_and_says_what_it_declares(author):
    subject = load_subject(load_config(plugin(author, PARTS, mcpServers={"wiki": {}})))
    declared = subject.plugin
    assert (subject.name, subject.skills, declared.hooks) == ("kit", (), True)
    assert (declared.subagents, declared.commands, declared.mcp_servers) == (
        ("reviewer",),
        ("ship",),
        ("tracker", "wiki"),
    )
    assert [subject.is_named_in(text) for text in ("/kit:ship", "the kit plugin", "ship the kit")] == [
        True,
        True,
        False,
    ]


def test_a_plugin_is_staged_whole_without_its_suites_mocks_and_keys(author):
    private = case_in("qa/cases") | {"qa/cases/mocks/tracker/find.md": "Found.", "skills/a/evals/evals.json": "[]"}
    files = PARTS | private | {"skills/a/SKILL.md": "A", ".npmrc": "token"}
    config = load_config(plugin(author, files, experimental={"evals": "qa/cases"}))
    staged = [file.to for file in plugin_files(config, load_subject(config).plugin)]
    assert staged == sorted([".claude-plugin/plugin.json", "skills/a/SKILL.md", *PARTS])
    assert [server.registered_name for server in load_suite(config).cases[0].mcp_servers] == ["plugin_kit_tracker"]


@pytest.mark.parametrize("in_git", [True, False])
def test_a_skill_inside_a_plugin_finds_the_plugins_suite_unless_it_has_its_own(author, in_git):
    own = {"skills/b/SKILL.md": "B", "skills/b/evals/evals.json": [{"id": "own", "prompt": "p"}]}
    root = plugin(author, case_in("evals") | {"skills/a/SKILL.md": "A"} | own)
    if not in_git:
        shutil.rmtree(author.repository / ".git")
    assert [load_suite(root / "skills" / name).cases[0].id for name in "ab"] == ["one", "own"]
    assert load_subject(load_config(root / "skills/a")).enclosing_plugin.name == "kit"


def test_a_manifest_cannot_name_a_folder_outside_its_plugin(author):
    with pytest.raises(InputError, match=r"plugin\.json:4: experimental\.evals .* leads outside the plugin"):
        load_config(plugin(author, {}, experimental={"evals": "../evals"}))
