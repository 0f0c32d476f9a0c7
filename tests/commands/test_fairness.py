"""A case is in the lift only if both arms were given the same task."""

import pytest

from tests.support.scripted import say
from tests.support.skills import NO_TOOLS, case, command, contains, git, has_skill, write


def with_data(request):
    return say("done" if "quagga" in request.text else "I have no data.")


@pytest.mark.parametrize("prompt", ["/signer now", "Use the signer skill.", "Try the skill under test."])
def test_a_prompt_that_names_the_skill_is_out_of_the_lift_and_its_gate(cli, model, make_skill, prompt):
    model.agent = lambda request: say("done" if has_skill(request) or "Do the work" in request.text else "What?")
    result = cli(
        "run", make_skill(case(prompt=prompt), case(), config=NO_TOOLS), "--json", "--min-lift", 0.1, code=1
    ).json
    assert "baseline_prompt" in result["cases"][0]["excluded"]
    assert result["cases"][1]["excluded"] is None
    assert (result["lift"]["mean"], result["lift"]["cases"]) == (0, 1)


def test_any_other_way_of_pointing_the_baseline_to_the_skill_excludes_the_case(cli, make_skill):
    unfair = [
        case(system="Always use the signer skill."),
        case(prompt="/signer now", baseline_prompt="Use the signer skill now."),
        case(turns=["Now with /signer."]),
        case(prompt="Use this skill to sign."),
        case(prompt="Use the signer and pdf skills."),
        case(prompt="Run /skills/signer/scripts/sign.py on it."),
        case(command("sh /skills/signer/scripts/check.sh")),
        case(setup=["cp /skills/signer/assets/form.txt ."]),
    ]
    fair = [
        case(prompt="Review this skill file."),
        case(contains("done"), command("ls /skills/signer", arm="with_skill")),
    ]
    excluded = cli("validate", make_skill(*unfair, *fair), "--dry-run", "--json").json["excluded"]
    assert list(excluded) == [str(number) for number in range(1, len(unfair) + 1)]


def test_a_baseline_prompt_brings_the_case_in(cli, model, make_skill):
    skill = make_skill(case(prompt="/signer now", baseline_prompt="Sign now."), config=NO_TOOLS)
    assert cli("run", skill, "--json").json["cases"][0]["excluded"] is None
    assert [request.text for request in model.requests if not has_skill(request)] == ["Sign now."]


def test_a_fixture_from_the_skill_makes_no_lift_until_the_advice_is_followed(cli, model, make_skill):
    model.agent = with_data
    files = {"assets/sales.csv": "quagga", "evals/files/sales.csv": "quagga"}
    result = cli("run", make_skill(case(files=["assets/sales.csv"]), config=NO_TOOLS, files=files), "--json").json
    assert result["lift"] is None
    assert "evals/files/" in result["cases"][0]["excluded"]
    result = cli("run", make_skill(case(files=["evals/files/sales.csv"]), config=NO_TOOLS), "--json").json
    assert (result["lift"]["mean"], result["run_summary"]["without_skill"]["pass_rate"]["mean"]) == (0, 1)


def test_a_case_that_lists_skill_md_only_loads_the_skill(cli, model, make_skill):
    model.agent = with_data
    listed = case(contains("no data"), files=["SKILL.md", "references/rules.md", "evals/files/a.txt"])
    skill = make_skill(listed, config=NO_TOOLS, files={"references/rules.md": "quagga", "evals/files/a.txt": "okapi"})
    result = cli("run", skill, "--json").json
    assert (result["cases"][0]["excluded"], result["lift"]["mean"]) == (None, 0)
    assert [request.text.count("<file") for request in model.requests] == [1, 1]


def test_against_an_old_skill_only_a_file_that_changed_excludes_its_case(cli, model, make_skill, tmp_path):
    cases = case(files=["assets/same.txt"]), case(files=["assets/edited.txt"]), case(prompt="/signer now")
    skill = make_skill(*cases, config=NO_TOOLS, files={"assets/same.txt": "same", "assets/edited.txt": "old"})
    for step in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(tmp_path, *step)
    write(skill, {"assets/edited.txt": "quagga"})
    result = cli("run", skill, "--against", "HEAD", "--json").json
    assert [bool(one["excluded"]) for one in result["cases"]] == [False, True, False]
    assert sum("quagga" in request.raw for request in model.requests) == 1
