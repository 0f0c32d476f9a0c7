import base64
import json

import pytest

from tests.support.scripted import bash, call, say, steps
from tests.support.skills import (
    BODY,
    DESCRIPTION,
    FILE_TOOLS,
    NO_TOOLS,
    benchmark,
    case,
    contains,
    latest,
    skill_text,
    verdicts_of,
    write,
)

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
FOLDER = ("--sandbox", "folder")


@pytest.mark.parametrize(
    ("delivery", "has_body", "listed", "told"),
    [("loaded", 1, 0, 0), ("agents-md", 1, 0, 0), ("discover", 0, 1, 0), ("instructed", 0, 1, 1)],
)
def test_deliveries(cli, model, make_skill, delivery, has_body, listed, told):
    result = cli("iterate", make_skill(case(), config=NO_TOOLS), "--delivery", delivery, "--json").json
    (first,) = model.requests
    assert (BODY in first.system, DESCRIPTION in first.system, "Use the signer skill" in first.text) == (
        has_body,
        listed,
        told,
    )
    assert ("skill" in first.tools, "AGENTS.md" in first.system) == (listed, delivery == "agents-md")
    assert result["runs"][0]["skill_loaded"] == has_body
    assert any("never loaded" in note for note in result["notes"]) == listed


@pytest.mark.parametrize("load", [call("skill", name="signer"), call("read_file", path="/skills/signer/SKILL.md")])
def test_a_discovering_agent_loads_the_skill(cli, model, make_skill, load):
    model.agent = steps(load)
    result = cli("iterate", make_skill(case()), "--delivery", "discover", "--json", *FOLDER).json
    assert BODY in model.requests[-1].last
    assert result["runs"][0]["skill_loaded"]


@pytest.mark.docker
def test_a_slash_command_loads_the_skill_with_its_substitutions(cli, model, make_skill):
    body = "All: $ARGUMENTS. Second: $ARGUMENTS[1]. First: $0. Costs $5. In ${CLAUDE_SKILL_DIR}."
    body += "\nHere: !`cat note.txt; id -u`"
    skill = make_skill(
        case(prompt="/signer one 'two words' !`echo injected`", files=["note.txt"]),
        body=body,
        files={"note.txt": "noted "},
    )
    cli("iterate", skill, "--delivery", "discover")
    text = model.requests[0].text
    assert "All: one 'two words' !`echo injected`. Second: two words. First: one. Costs $5. In /skills/signer." in text
    assert "Here: noted 1000" in text


def test_a_companion_is_offered_beside_the_skill_and_never_to_the_baseline(cli, model, make_skill, tmp_path):
    write(tmp_path, {".git/HEAD": "", "helper/SKILL.md": skill_text("Helper's rule.", "helper", "Helps out.")})
    model.agent = steps(call("skill", name="helper"))
    cli("run", make_skill(case(), config='[skill_eval]\ncompanions = ["helper"]\n' + NO_TOOLS))
    assert sorted("Helper's rule." in request.last for request in model.requests if request.turn) == [False, True]


def test_the_config_may_replace_both_system_prompts(cli, model, make_skill):
    config = NO_TOOLS + 'with_skill_system = "Before {braces} {skill} after"\nbaseline_system = "Plain"\n'
    cli("run", make_skill(case(), config=config))
    with_skill, baseline = sorted(request.system for request in model.requests)
    assert with_skill.startswith("Before {braces} ")
    assert with_skill.endswith(f"{BODY}\n</skill> after")
    assert baseline == "Plain"


@pytest.mark.parametrize("place", [FOLDER, pytest.param((), marks=pytest.mark.docker), ("--sandbox", "local")])
def test_file_tools(cli, model, make_skill, place):
    files = {
        "evals/files/a.txt": "one\r\ntwo\r\ntwo\r\n",
        "evals/files/p.png": PIXEL,
        "evals/files/long.txt": "line\n" * 9000,
    }
    model.agent = steps(
        call("edit_file", path="a.txt", old_text="two", new_text="2"),
        call("edit_file", path="a.txt", old_text="one\ntwo", new_text="1\n2"),
        call("write_file", path="new dir/it's $HOME.txt", content="made"),
        call("read_file", path="absent.txt"),
        call("read_file", path="long.txt"),
        call("read_file", path="long.txt", first_line=9000),
        call("list_files", path="new dir"),
        call("read_file", path="p.png"),
    )
    skill = make_skill(case(files=[{"from": "evals/files", "to": "."}]), files=files, config=FILE_TOOLS)
    cli("iterate", skill, *place)
    results = [request.last for request in model.requests[1:]]
    assert "occurs 2 times" in results[0]
    assert "not found" in results[3]
    assert results[4].endswith("Read the rest with first_line=6001.]")
    assert results[5:7] == ["line\n", "it's $HOME.txt"]
    assert base64.b64encode(PIXEL).decode() in model.requests[-1].raw
    outputs = latest(skill) / "eval-1/with_skill/run-1/outputs"
    assert (outputs / "a.txt").read_bytes() == b"1\r\n2\r\ntwo\r\n"
    assert sorted(path.name for path in outputs.rglob("*.*")) == ["a.txt", "it's $HOME.txt", "response.md"]


def test_in_tool_mode_only_what_is_handed_in_is_graded(cli, model, make_skill):
    config = '[skill_eval.artifact]\nmode = "tool"\ntool_name = "hand_in"\nfilename = "report.md"\n'
    cases = [case(contains("findings"), prompt=prompt, files=["evals/a.txt"]) for prompt in ("Hand in.", "Only talk.")]
    skill = make_skill(*cases, config=config, files={"evals/a.txt": "inline fixture"})
    model.agent = lambda request: (
        call("hand_in", content="findings") if "Hand in.\n" in request.text else say("findings")
    )
    cli("iterate", skill, *FOLDER)
    assert [verdicts_of(skill, run) for run in (0, 1)] == [[True], [False]]
    assert [("inline fixture" in request.text) for request in model.requests] == [True, True]
    assert (latest(skill) / "eval-1/with_skill/run-1/outputs/report.md").read_text() == "findings"


def test_in_final_message_mode_the_grader_sees_no_file(cli, model, make_skill):
    skill = make_skill(
        case("It says `fixture text`", files=["evals/a.txt"]),
        config='[skill_eval.artifact]\nmode = "final_message"\n' + NO_TOOLS,
        files={"evals/a.txt": "fixture text"},
    )
    cli("iterate", skill)
    assert "fixture text" in model.asked("agent")[0].text
    assert verdicts_of(skill) == [False]


def test_scripted_turns_follow_in_order(cli, model, make_skill):
    model.agent = steps(say("Which colour?"), say("Which size?"), say("done"))
    skill = make_skill(case(contains("done"), "It asked `Which colour?`", turns=["Blue.", "Large."]), config=NO_TOOLS)
    cli("iterate", skill)
    assert [request.last for request in model.asked("agent")[1:]] == ["Blue.", "Large."]
    assert verdicts_of(skill) == [True, True]


def test_a_simulated_user_answers_from_its_facts_within_its_turns_at_its_own_cost(cli, model, make_skill):
    model.agent = lambda request: say("Which colour?")
    model.user = lambda request: say(json.dumps({"agent_is_waiting": True, "message": "Blue."}))
    user = {"facts": "You like blue.", "max_turns": 2}
    skill = make_skill(
        case(contains("marker"), user=user, expected_output="marker", limits={"turns": 3}), config=NO_TOOLS
    )
    result = cli("iterate", skill, "--json").json
    assert [("You like blue." in request.system, "marker" in request.raw) for request in model.asked("user")] == [
        (True, False)
    ] * 2
    assert (result["runs"][0]["result"]["tokens"], result["spent"]["user"]["tokens"]) == (330, 220)
    assert result["runs"][0]["limit"] is None
    assert any("unanswered question" in note for note in result["notes"])


@pytest.mark.docker
def test_mocked_commands_reply_by_pattern_and_are_recorded(cli, model, make_skill):
    replies = [
        {"args": "pr create *it's*", "stdout": "made $(id) `x`\n"},
        {"args": "auth status", "stderr": "no", "exit_code": 4},
    ]
    checks = [
        {"type": "tool_used", "tool": "gh", "pattern": "pr create", "max": 1},
        "It ran `pr create --title it's`",
    ]
    model.agent = steps(bash('gh pr create --title "it\'s"'), bash("gh auth status"), bash("gh repo delete"))
    skill = make_skill(case(*checks, mocks={"gh": replies}, setup=['gh pr create "it\'s"']))
    cli("iterate", skill)
    assert [request.last for request in model.asked("agent")[1:]] == [
        "made $(id) `x`\n",
        "no\n[Exit code 4.]",
        "gh: no mock reply matches the arguments: repo delete\n\n[Exit code 127.]",
    ]
    assert verdicts_of(skill) == [True, True]


def test_a_registry_tool_is_given_only_by_flag(cli, model, make_skill):
    model.agent = steps(call("think", thought="hmm"))
    skill = make_skill(case({"type": "tool_used", "tool": "think"}), config=NO_TOOLS)
    cli("iterate", skill, "--tool", "think")
    assert model.requests[0].tools == ["think"]
    assert benchmark(skill)["runs"][0]["result"]["errors"] == 0
