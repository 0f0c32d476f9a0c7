import threading
import time

import pytest

from tests.support.scripted import say
from tests.support.skills import NO_TOOLS, benchmark, case, contains, git, latest, skill_text, write, write_skill


@pytest.fixture
def skills(tmp_path):
    parent = tmp_path / "skills"
    write_skill(parent / "alpha", [case()], NO_TOOLS)
    write_skill(parent / "beta", [case(contains("absent"))], '[skill_eval]\ncompanions = ["gamma"]\n' + NO_TOOLS)
    write(parent, {"gamma/SKILL.md": skill_text(name="gamma"), "nested/deep/SKILL.md": skill_text(name="deep")})
    return parent


def test_a_parent_runs_its_children_and_ends_with_one_table_and_exit_code(cli, skills):
    table = cli("iterate", skills, "--min-pass-rate", "0.5", code=1).out.split("Skill ")[-1].splitlines()[2:]
    rows = [line.split()[:2] for line in table if not line.startswith(" ")]
    assert rows == [["alpha", "0"], ["beta", "1"], ["gamma", "skipped:"], ["deep", "skipped:"]]


def test_json_is_a_list_and_report_takes_the_parent_too(cli, skills):
    ran = cli("iterate", skills, "--json", "--workspace", "all").json
    assert [result["metadata"]["skill_name"] for result in ran] == ["alpha", "beta"]
    assert cli("report", skills, "--json", "--workspace", "all").json == ran


def test_one_budget_covers_them_all(cli, model, skills):
    ran = cli("iterate", skills, "--max-cost", "0.000001", "--json", code=3)
    outcomes = {(result["complete"], result["stopped"]) for result in ran.json}
    assert (outcomes, len(model.requests)) == ({(True, None), (False, "The budget of $1e-06 is spent.")}, 1)


def test_changed_keeps_a_skill_whose_companion_changed(cli, skills):
    for step in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(skills, *step)
    assert "No skill has changed" in cli("iterate", skills, "--changed", "HEAD").out
    write(skills, {"gamma/notes.md": "New."})
    assert [r["metadata"]["skill_name"] for r in cli("iterate", skills, "--changed", "HEAD", "--json").json] == ["beta"]


@pytest.mark.parametrize("broken", [{"evals/evals.json": "{"}, {"skill-eval.toml": "["}, {"SKILL.md": ""}])
def test_a_bad_skill_stops_only_itself(cli, skills, broken):
    write(skills / "beta", broken)
    ran = cli("iterate", skills, "--json", code=3)
    assert [(result["metadata"]["skill_name"], result["complete"]) for result in ran.json] == [("alpha", True)]
    assert next(iter(broken)) in "".join(ran.err.split())


def test_skills_run_at_once_each_into_its_own_iteration(cli, model, skills):
    both_asked = threading.Barrier(2, timeout=60)
    model.agent = lambda request: say(f"done {both_asked.wait()}")
    cli("iterate", skills)
    for name in ("alpha", "beta"):
        (log,) = latest(skills / name).glob("logs/*.eval")
        assert benchmark(skills / name)["runs"][0]["log"] == log.name


def test_one_j_covers_them_all(cli, model, skills):
    alone = threading.Lock()

    def agent(request):
        if not alone.acquire(blocking=False):
            return say("crowded")
        time.sleep(0.1)
        alone.release()
        return say("done absent")

    model.agent = agent
    assert [
        r["run_summary"]["with_skill"]["pass_rate"]["min"]
        for r in cli("iterate", skills, "--epochs", 2, "-j", 1, "--json").json
    ] == [1, 1]


def test_two_folders_of_one_name_cannot_share_a_workspace(cli, model, skills, tmp_path):
    twin = write_skill(tmp_path / "team/alpha", [case()], NO_TOOLS)
    assert "would share" in cli("iterate", skills / "alpha", twin, "--workspace", "all", code=2).err
    assert not model.requests


def test_report_finds_one_skill_in_the_workspace_of_several(cli, skills):
    ran = cli("iterate", skills, "--json", "--workspace", "all").json
    assert cli("report", skills / "beta", "--json", "--workspace", "all").json == ran[1]


def test_report_of_a_parent_is_a_list_even_of_one(cli, skills):
    ran = cli("iterate", skills / "alpha", "--json").json
    assert cli("report", skills, "--json").json == [ran]


def test_report_refuses_an_iter_that_the_path_contradicts(cli, skills):
    cli("iterate", skills / "alpha")
    first = skills / "alpha/evals/workspace/iteration-1"
    cli("report", first, "--iter", 1)
    assert "is not iteration 7" in cli("report", first, "--iter", 7, code=2).err
