import subprocess
from pathlib import Path

import pytest

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.suite.discovery import changed_since, skill_folders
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


def test_a_parent_stands_for_its_direct_children(author):
    author.write({"../other/SKILL.md": "x", "../deep/er/SKILL.md": "x", "inner/SKILL.md": "x"})
    assert skill_folders([Path(), Path("notes"), Path("absent")]) == [Path("notes"), Path("other"), Path("absent")]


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
