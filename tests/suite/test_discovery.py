import json
import subprocess
from pathlib import Path

import pytest

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.selection.changes import changed_since
from skill_eval_inspect.selection.discovery import skill_folders
from skill_eval_inspect.suite.loading import load_config


def git(*arguments):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def commit():
    git("add", ".")
    git("commit", "-m", "Work")


def changed(ref="main"):
    return [config.folder.name for config in changed_since(ref, [*map(load_config, skill_folders([]))])]


@pytest.fixture
def branch(author):
    author.write(
        {"../helper/SKILL.md": "Help.", "../other/SKILL.md": "Other.", "skill-eval.toml": "companions = ['helper']"}
    )
    git("init", "-b", "main")
    commit()
    git("switch", "-c", "work")
    return author


def test_a_parent_stands_for_the_skills_at_any_depth(author):
    ours, theirs = [".claude/skills/own", "deep/er/still"], ["notes/inner", "node_modules/a", "tests/fixtures/b"]
    author.write({f"../{folder}/SKILL.md": "x" for folder in (*ours, *theirs)})
    (author.repository / "deep/loop").symlink_to("..")
    found = skill_folders([Path(), Path("notes"), Path("absent")])
    assert sorted(map(str, found)) == sorted([*ours, "notes", "absent"])


@pytest.mark.parametrize(
    ("suite", "found"), [({}, "kits/a/skills/s"), ({"../kits/a/evals/c/prompt.md": "Go."}, "kits/a")]
)
def test_a_plugin_under_a_parent_stands_for_its_skills_unless_it_has_a_suite(author, suite, found):
    author.write({"../kits/a/plugin.json": {"name": "a"}, "../kits/a/skills/s/SKILL.md": "x"} | suite)
    assert skill_folders([Path("kits")]) == [Path(found)]


def test_a_change_to_a_companion_counts_and_results_do_not(branch):
    branch.write({"evals/workspace/iteration-1/a": ""})
    assert changed() == []
    branch.write({"../helper/né w.md": ""})
    assert changed() == ["helper", "notes"]


def test_changes_are_counted_from_the_merge_base(branch):
    git("switch", "main")
    branch.write({"../helper/SKILL.md": "Moved on."})
    commit()
    git("switch", "work")
    branch.write({"../other/SKILL.md": "Committed."})
    commit()
    branch.write({"SKILL.md": "Not committed."})
    assert changed() == ["notes", "other"]


@pytest.mark.parametrize("ref", ["absent", "--all"])
def test_a_bad_ref_is_bad_input(branch, ref):
    with pytest.raises(InputError, match=f'--changed "{ref}"'):
        changed(ref)


@pytest.mark.parametrize("delete", [False, True])
@pytest.mark.parametrize("name", ["style.md", "guides/a.md", "named.txt", "data/a.txt", "unused.md"])
def test_link_targets_and_fixtures_elsewhere_count(branch, name, delete):
    names = ["style.md", "guides/a.md", "named.txt", "data/a.txt", "data/b.txt", "unused.md"]
    cases = [{"prompt": "Go.", "files": [path], "assertions": ["Good."]} for path in ("lib/named.txt", "lib/data")]
    branch.write({f"../lib/{file}": file for file in names} | {"evals/evals.json": json.dumps({"evals": cases})})
    for link in ("style.md", "guides"):
        Path("notes", link).symlink_to(f"../lib/{link}")
    commit()
    file = Path("lib", name)
    if delete and name != "unused.md":
        file.unlink()
    else:
        file.write_text("Changed.")
    assert changed("HEAD") == ["notes"] * (name != "unused.md")
