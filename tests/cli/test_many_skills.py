import pytest

from tests.support.skills import NO_TOOLS, case, contains, git, skill_text, write, write_skill


@pytest.fixture
def skills(tmp_path):
    parent = tmp_path / "skills"
    write_skill(parent / "alpha", [case()], NO_TOOLS)
    write_skill(parent / "beta", [case(contains("absent"))], '[skill_eval]\ncompanions = ["gamma"]\n' + NO_TOOLS)
    write(parent, {"gamma/SKILL.md": skill_text(name="gamma"), "nested/deep/SKILL.md": skill_text(name="deep")})
    return parent


def test_a_parent_runs_its_children_and_ends_with_one_table_and_exit_code(cli, skills):
    table = cli("iterate", skills, "--min-pass-rate", "0.5", code=1).out.split("Skill ")[-1].splitlines()[2:]
    assert [line.split()[:2] for line in table] == [["alpha", "0"], ["beta", "1"], ["gamma", "skipped:"]]


def test_json_is_a_list_and_report_takes_the_parent_too(cli, skills):
    ran = cli("iterate", skills, "--json", "--workspace", "all").json
    assert [result["metadata"]["skill_name"] for result in ran] == ["alpha", "beta"]
    assert cli("report", skills, "--json", "--workspace", "all").json == ran


def test_one_budget_covers_them_all(cli, model, skills):
    ran = cli("iterate", skills, "--max-cost", "0.000001", "--json", code=3)
    assert ([result["complete"] for result in ran.json], len(model.requests)) == ([True], 1)
    assert "is spent" in ran.err.split("beta")[-1]
    assert not (skills / "beta/evals/workspace").exists()


def test_changed_keeps_a_skill_whose_companion_changed(cli, skills):
    for step in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(skills, *step)
    assert "No skill has changed" in cli("iterate", skills, "--changed", "HEAD").out
    write(skills, {"gamma/notes.md": "New."})
    assert [r["metadata"]["skill_name"] for r in cli("iterate", skills, "--changed", "HEAD", "--json").json] == ["beta"]


def test_a_broken_suite_in_one_stops_all_before_any_call(cli, model, skills):
    write(skills, {"beta/evals/evals.json": "{"})
    assert "beta/evals/evals.json" in cli("iterate", skills, code=2).err
    assert not model.requests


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
