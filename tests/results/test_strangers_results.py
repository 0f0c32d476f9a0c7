"""A cloned skill can come with a workspace, which must not lead us to the user's own files."""

import json

import pytest

from tests.support.skills import NO_TOOLS, case, latest, write


@pytest.fixture
def secret(tmp_path):
    return write(tmp_path, {"secret.txt": "the user's own"}) / "secret.txt"


@pytest.fixture
def skill(cli, make_skill):
    skill = make_skill(case("A claim"), config=NO_TOOLS)
    cli("iterate", skill)
    return skill


def test_a_link_in_a_locks_place_is_not_written_through(cli, skill, secret):
    write(skill, {"evals/workspace/archived-iterations/iteration-0/iteration.zip": ""})
    (skill / "evals/workspace/archived-iterations/.lock").symlink_to(secret)
    assert "Could not archive" in cli("iterate", skill).err
    assert secret.read_text() == "the user's own"


def test_a_digest_that_is_a_path_is_not_read(cli, model, skill, secret):
    file = latest(skill) / "eval-1/with_skill/run-1/snapshot.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"changes": {"a.txt": {"digest": str(secret)}}}))
    cli("grade", skill, code=3)
    assert not [request for request in model.requests if "the user's own" in request.raw]


def test_a_cases_folder_cannot_lie_outside(cli, skill):
    file = latest(skill) / "iteration.json"
    file.write_text(file.read_text().replace('"eval-1"', '"../../../outside"'))
    assert "slug" in cli("grade", skill, code=2).err
