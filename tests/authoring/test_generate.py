"""`init --generate` writes a suite that lints and runs, and overwrites nothing but an untouched starter."""

import json

import pytest

from skill_eval_inspect import load_suite
from tests.authoring.scripted_author import author, drafted_case
from tests.support.scripted import say
from tests.support.skills import skill_text, write

FOLDER = ("--sandbox", "folder")


@pytest.fixture
def skill(tmp_path, model):
    model.proposer = author()
    return write(tmp_path / "signer", {"SKILL.md": skill_text()})


def six(*special):
    return [*special, *(drafted_case(number) for number in range(len(special) + 1, 7))]


def test_a_draft_replaces_the_starter_and_is_what_the_commands_run(cli, model, skill):
    model.proposer = author(six(drafted_case(1, files=[{"path": "logs/a.log", "content": "é"}])))
    cli("init", skill)
    cli("init", skill, "--generate", *FOLDER)
    read = cli("lint", skill, "--json").json
    assert (len(read["cases"]), read["cases"][0]["files"], read["problems"]) == (6, ["logs/a.log"], [])
    assert [query["prompt"] for query in read["triggers"]][9:11] == ["should_trigger 9", "near_misses 0"]
    for name in ("evals.json", "trigger-eval.json"):
        assert json.loads((skill / "evals" / name).read_text())["note"].startswith("Model-written")
    assert cli("iterate", skill, *FOLDER, "--json").json["counts"]["with_skill"]["graded"] == 6


def test_the_authors_files_are_kept_and_the_advice_runs_the_draft(cli, model, skill):
    model.proposer = author(six(drafted_case(1, files=[{"path": "a.txt", "content": "new"}])))
    cli("init", skill)
    edited = [skill / name for name in ("evals/evals.json", "evals/trigger-eval.json", "skill-eval.toml")]
    mine = {path: path.read_text() + "\n" for path in edited} | {skill / "evals/files/task-1/a.txt": "mine"}
    write(skill, mine)
    notes = cli("init", skill, "--generate", *FOLDER, "--json").json["notes"]
    assert {path: path.read_text() for path in mine} == mine
    flags = [word for note in notes for word in note.partition(" pass ")[2].split()]
    read = cli("lint", skill, *flags, "--json").json
    assert (len(read["cases"]), len(read["triggers"]), len(load_suite(skill).cases)) == (6, 20, 2)


def test_a_faulty_case_is_corrected_or_left_out(cli, model, skill):
    cases = six(
        drafted_case(1, prompt="Use /signer on this."),
        drafted_case(2, files=[{"path": "../../escape.txt", "content": ""}]),
        drafted_case(3, checks=[{"type": "regex", "text": "Anything", "value": "^"}]),
        drafted_case(4, fixture_script="touch a"),
        drafted_case(5, files=[{"path": "skill-eval.toml", "content": ""}]),
    )
    model.proposer = author(cases, corrections=[drafted_case(1), drafted_case(3)])
    notes = cli("init", skill, "--generate", *FOLDER, "--json").json["notes"]
    assert [case.name for case in load_suite(skill).cases] == ["task-1", "task-3", "task-6"]
    assert [note.partition(" was left out")[0] for note in notes] == [f'The case "Task {n}"' for n in (2, 4, 5)]
    assert any("passes when the agent does nothing" in request.text for request in model.requests)


def test_no_usable_draft_leaves_the_starter_alone(cli, model, skill):
    cli("init", skill)
    starter = (skill / "evals/evals.json").read_text()
    model.proposer = lambda request: say('{"cases": []}')
    assert "nothing was written" in cli("init", skill, "--generate", *FOLDER, code=3).err
    assert (skill / "evals/evals.json").read_text() == starter


def test_a_draft_that_spends_the_budget_is_still_written(cli, model, skill):
    cli("init", skill, "--generate", *FOLDER, "--max-cost", "0.0000001", "-j", 1, code=3)
    assert len(load_suite(skill).cases) == 6


@pytest.mark.docker
def test_a_script_makes_binary_fixtures_in_the_sandbox(cli, model, skill):
    source = [{"path": "a.txt", "content": "x"}]
    cases = six(
        drafted_case(1, files=source, fixture_script="printf '\\0\\377' | cat - a.txt > a.bin\nrm a.txt"),
        drafted_case(2, fixture_script="python3 -c 'import absent'\ntouch b.bin"),
    )
    model.proposer = author(cases, corrections=[drafted_case(2)])
    cli("init", skill, "--generate")
    first, second, *_ = load_suite(skill).cases
    assert {file.to: file.source.read_bytes() for file in first.fixtures} == {"a.bin": b"\0\xffx"}
    assert second.fixtures == ()
    assert "No module named" in model.requests[-1].text
    assert "/usr/bin/node" in model.requests[-1].system
