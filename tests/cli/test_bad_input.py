"""Each gets exit 2 and the cause, before any model call, and leaves no iteration behind."""

import pytest

from skill_eval_inspect.cli import application
from tests.support.skills import FILE_TOOLS, NO_TOOLS, case, command, write


@pytest.fixture
def refused(cli, model, tmp_path):
    def run(*arguments):
        ran = cli(*arguments, code=2)
        assert "Traceback" not in ran.err
        assert not model.requests
        assert not list(tmp_path.rglob("iteration-*"))
        return " ".join((ran.out + ran.err).split())

    return run


@pytest.fixture
def skill(make_skill):
    return make_skill(case(name="first"), config=NO_TOOLS)


def test_no_skill_file(refused, tmp_path):
    assert "no SKILL.md here" in refused("validate", write(tmp_path / "empty", {"notes.txt": ""}))


def test_broken_json(refused, skill):
    assert "evals.json:2" in refused("validate", write(skill, {"evals/evals.json": '{"evals": [\n{"prompt" "x"}]}'}))


def test_no_credentials(refused, skill, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert "--provider local" in refused("validate", skill)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--case", "frist"], 'Did you mean "first"'),
        (["--provider", "github-models"], "retired"),
        (["--provider", "antropic"], 'Did you mean "anthropic"'),
        (["--provider", "openai"], "OPENAI_API_KEY"),
        (["--provider", "bedrock"], "AWS credentials"),
        (["--model", "nowhere/model"], "nowhere/model cannot be used"),
        (["--model", "unpriced", "--max-cost", "1"], "skill_eval.pricing"),
        (["--epochs", "0"], "--epochs must be"),
        (["--epochs", "many"], "--epochs"),
        (["--votes", "2"], "odd"),
        (["--max-cost", "nan"], "--max-cost must be"),
        (["--min-pass-rate", "80"], "--min-pass-rate"),
        (["--against", "no-such-ref"], "neither a skill's folder nor a git revision"),
        (["--tool", "no_such_tool"], "--tool"),
        (["--sandbox", "docker:absent.yaml"], "absent.yaml"),
        (["--sandbox", "nonesuch", "--image", "any"], "nonesuch"),
        (["--record", "--case", "1"], "whole suite"),
        (["--no-regression"], "nothing to compare"),
        (["--tag", "slow"], "no tag"),
        (["--epocs", "2"], "--epocs"),
    ],
)
def test_a_bad_flag(refused, skill, flags, cause):
    assert cause in refused("validate", skill, *flags)


@pytest.mark.parametrize(
    ("cases", "config"), [([case()], ""), ([case(command("true"))], FILE_TOOLS), ([case(setup=["git init"])], NO_TOOLS)]
)
def test_docker_down_never_falls_back_to_the_host(refused, make_skill, no_docker, cases, config):
    message = refused("validate", make_skill(*cases, config=config))
    assert "Start Docker" in message
    assert "A shell is needed because" in message


@pytest.mark.parametrize("verb", ["grade", "report", "view"])
def test_nothing_has_run_yet(refused, skill, verb):
    assert "no iteration yet" in refused(verb, skill)


def test_doctor_says_what_is_missing(refused, no_docker, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    message = refused("doctor")
    assert "missing Docker" in message
    assert "missing Credentials" in message
    assert "subscription login is not enough" in message


@pytest.mark.docker
def test_doctor_passes_on_a_ready_machine(cli, model):
    assert [found["state"] for found in cli("doctor", "--json").json if found["subject"] == "Docker"] == ["ok"]
    assert not model.requests


@pytest.mark.parametrize("verb", [name for name in application() if not name.startswith("-")])
def test_every_help_shows_an_example(cli, verb):
    assert f"Example: skill-eval {verb}" in cli(verb, "--help").out
