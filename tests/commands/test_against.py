"""What `--against` takes from a git revision."""

import pytest

from tests.support.scripted import call, steps
from tests.support.skills import FILE_TOOLS, NO_TOOLS, case, git, write, write_skill


@pytest.fixture
def repository(tmp_path):
    git(write(tmp_path / "repository", {"README.md": ""}), "init")
    return tmp_path / "repository"


def commit(repository):
    git(repository, "add", ".")
    git(repository, "commit", "-m", "Work")


def seen(model, *words, turn=0):
    return sorted([word for word in words if word in request.raw] for request in model.requests if request.turn == turn)


@pytest.mark.parametrize(("link", "target"), [("style.md", "alias.md"), ("guides", "guides")])
def test_a_link_is_resolved_within_the_revision(cli, model, repository, link, target):
    skill = write_skill(repository / "skills/a", [case()], FILE_TOOLS)
    write(repository, {"lib/guides/style.md": "old style"})
    (repository / "lib/alias.md").symlink_to("guides/style.md")
    (skill / link).symlink_to(f"../../lib/{target}")
    commit(repository)
    write(repository, {"lib/guides/style.md": "new style"})
    model.agent = steps(call("read_file", path="/skills/a/" + ("guides/style.md" if link == "guides" else link)))
    cli("run", skill, "--against", "HEAD", "--sandbox", "folder")
    assert seen(model, "old style", "new style", turn=1) == [["new style"], ["old style"]]


@pytest.mark.parametrize("place", ["skills/a/out.md", "lib/out.md"])
def test_a_link_that_leaves_the_repository_is_refused(cli, model, repository, tmp_path, place):
    skill = write_skill(repository / "skills/a", [case()], NO_TOOLS)
    write(tmp_path, {"outside.md": "Outside.", "repository/lib/style.md": ""})
    (skill / "lib").symlink_to("../../lib")
    (repository / place).symlink_to(tmp_path / "outside.md")
    commit(repository)
    (repository / place).unlink()
    assert "leads outside" in cli("run", skill, "--against", "HEAD", code=2).err
    assert not model.requests


def test_a_renamed_skill_is_compared_with_its_old_self(cli, model, repository):
    cases, body = [case()], "A rule that stays.\n" * 20
    write_skill(repository / "skills/a", cases, NO_TOOLS, body=body + "old form")
    commit(repository)
    git(repository, "mv", "skills/a", "skills/b")
    write_skill(repository / "skills/b", cases, NO_TOOLS, body=body + "new form")
    commit(repository)
    cli("run", repository / "skills", "--changed", "HEAD~", "--against", "HEAD~")
    assert seen(model, "old form", "new form") == [["new form"], ["old form"]]


def test_a_new_skill_is_skipped_in_a_batch_unless_that_bypasses_a_gate(cli, model, repository):
    commit(repository)
    skill = write_skill(repository / "skills/a", [case()], NO_TOOLS)
    batch = ("validate", skill.parent, "--no-regression", "--against")
    assert "skipped: new" in cli(*batch, "HEAD").out
    assert "does not have" in cli("validate", skill, "--against", "HEAD", code=2).err
    cli(*batch, "absent", code=2)
    cli(*batch, "HEAD", "--min-pass-rate", "0.5", code=2)
    cli(*batch, "HEAD", "--min-lift", "0", code=2)
    write(skill, {"skill-eval.toml": NO_TOOLS + "[skill_eval.gates]\nmin_pass_rate = 0.5\n"})
    cli(*batch, "HEAD", code=2)
    assert not model.requests
