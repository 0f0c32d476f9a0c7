"""Through each provider's real SDK."""

import os
from pathlib import Path

import pytest

from skill_eval_inspect.config.options import Options
from skill_eval_inspect.config.settings import Models
from skill_eval_inspect.errors import PrerequisiteError
from skill_eval_inspect.models.environment import command_environment
from skill_eval_inspect.models.prices import Tokens, listed_cost
from skill_eval_inspect.models.providers import bedrock_region, check_access, choose_models, endpoint_of
from tests.support.scripted import bash, steps
from tests.support.skills import NO_TOOLS, case, command, contains, wait_until, write

AWS = {"AWS_ACCESS_KEY_ID": "testing", "AWS_SECRET_ACCESS_KEY": "testing"}


@pytest.mark.docker
@pytest.mark.parametrize(
    ("flags", "keys", "path"),
    [
        (["--provider", "anthropic"], {}, "/v1/messages"),
        (["--provider", "openai"], {"OPENAI_API_KEY": "key"}, "/v1/responses"),
        (["--model", "gpt-4.1"], {"OPENAI_API_KEY": "key"}, "/v1/chat/completions"),
        (["--provider", "bedrock"], AWS, "/model/global.anthropic.claude-sonnet-5-6/converse"),
    ],
)
def test_a_run_is_made_graded_and_priced(cli, model, make_skill, monkeypatch, flags, keys, path):
    for name, value in keys.items():
        monkeypatch.setenv(name, value)
    model.agent = steps(bash("echo hello > note.txt"))
    skill = make_skill(case(command("grep hello note.txt"), "The note says `hello`"))
    result = cli("run", skill, "--json", *flags).json
    assert [run["result"]["pass_rate"] for run in result["runs"]] == [1, 1]
    assert {run["result"]["tokens"] for run in result["runs"]} == {220}
    assert all(run["result"]["cost_usd"] > 0 for run in result["runs"])
    assert [request.path.split("?")[0] for request in model.requests] == [path] * 6


@pytest.mark.parametrize(
    ("regions", "signed_for"),
    [
        ({}, "us-east-1"),
        ({"AWS_DEFAULT_REGION": "eu-west-1"}, "eu-west-1"),
        ({"AWS_DEFAULT_REGION": "eu-west-1", "AWS_REGION": "eu-west-2"}, "eu-west-2"),
        ({"AWS_REGION": "eu-west-2", "BEDROCK_REGION": "eu-west-3"}, "eu-west-3"),
    ],
)
def test_bedrocks_region(cli, model, make_skill, monkeypatch, regions, signed_for):
    for name, value in (AWS | regions).items():
        monkeypatch.setenv(name, value)
    cli("iterate", make_skill(case(), config=NO_TOOLS), "--provider", "bedrock")
    assert f"/{signed_for}/bedrock/" in model.requests[0].headers["authorization"]


def test_the_flag_beats_the_variable_which_beats_the_config(cli, make_skill, monkeypatch):
    skill = make_skill(case(), config='[skill_eval.models]\nsmall = "configured"\ngrader = "judge"\n')

    def chosen(*flags):
        plan = cli("iterate", skill, "--dry-run", "--json", *flags).json
        return plan["model"], plan["grader_model"]

    assert chosen() == ("anthropic/configured", "anthropic/judge")
    monkeypatch.setenv("EVAL_MODEL", "variable")
    assert chosen()[0] == "anthropic/variable"
    assert chosen("--provider", "local", "--model", "maker/model") == ("hf/maker/model", "hf/judge")
    assert chosen("--model", "openai-api/own/flag") == ("openai-api/own/flag", "openai-api/own/judge")


def test_dotenv_gives_a_key_and_never_a_base_url(cli, model, make_skill, monkeypatch, tmp_path):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    write(
        tmp_path, {".env": f"\ufeffANTHROPIC_API_KEY=from-file\r\nOWN_API_KEY=key\r\nOWN_BASE_URL={model.url}/v1\r\n"}
    )
    skill = make_skill(case(), config=NO_TOOLS)
    cli("iterate", skill)
    assert "from-file" in str(model.requests.pop().headers)
    assert "OWN_BASE_URL" in cli("iterate", skill, "--model", "openai-api/own/model", code=2).err
    assert not model.requests


def test_cache_reads_cost_less_than_fresh_input():
    fresh, cached = (
        listed_cost("anthropic/claude-sonnet-5-6", tokens) for tokens in (Tokens(900, 0), Tokens(0, 0, 900))
    )
    assert 0 < cached < fresh
    assert listed_cost("anthropic/no-such-model", Tokens(1, 1)) is None


def test_an_empty_base_url_counts_as_unset(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "")
    with command_environment():
        assert "ANTHROPIC_BASE_URL" not in os.environ
    assert os.environ["ANTHROPIC_BASE_URL"] == ""


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="counts open files through /proc")
def test_a_command_leaves_no_connection_open(cli, model, make_skill):
    def sockets():
        return sum(path.is_socket() for path in Path("/proc/self/fd").iterdir())

    model.latency, before = 0.5, sockets()
    cli("iterate", make_skill(case(contains("done")), config=NO_TOOLS), "--epochs", "10")
    wait_until(lambda: sockets() <= before)
    assert model.calls == 10


@pytest.mark.parametrize(
    ("options", "chosen"),
    [
        ({"model": "gpt-4.1"}, ("openai/gpt-4.1",) * 2),
        ({"model": "gemini-3-pro"}, ("google/gemini-3-pro",) * 2),
        ({"model": "o3", "grader_model": "claude-x"}, ("openai/o3", "anthropic/claude-x")),
        ({"model": "us.amazon.nova-2", "grader_model": "other"}, ("bedrock/us.amazon.nova-2", "bedrock/other")),
        ({"provider": "bedrock", "model": "a", "grader_model": "gpt-4.1"}, ("bedrock/a", "openai/gpt-4.1")),
        ({"model": "openai-api/own/a", "grader_model": "gpt-4.1"}, ("openai-api/own/a", "openai-api/own/gpt-4.1")),
        ({"model": "openai-api/own/a", "grader_model": "claude-x"}, ("openai-api/own/a", "anthropic/claude-x")),
    ],
)
def test_a_bare_id_finds_its_own_provider(model, options, chosen):
    """Only Anthropic's key is set."""
    assert choose_models(Options(**options), Models()) == chosen


def test_bedrock_falls_back_to_the_region_of_the_aws_profile(model, monkeypatch, tmp_path):
    monkeypatch.setenv(
        "AWS_CONFIG_FILE", str(write(tmp_path, {"aws": "[profile mine]\nregion = eu-north-1\n"}) / "aws")
    )
    monkeypatch.setenv("AWS_PROFILE", "mine")
    assert bedrock_region() == "eu-north-1"


def test_an_aws_login_that_is_gone_is_found_before_any_call(model, monkeypatch, tmp_path):
    profile = "[default]\nsso_start_url = https://login.invalid\nsso_region = eu-west-1\n"
    write(tmp_path, {"aws": profile + "sso_account_id = 1\nsso_role_name = role\n"})
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "aws"))
    with pytest.raises(PrerequisiteError, match="aws sso login"):
        check_access("bedrock/any")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "latin-1"])
def test_a_dotenv_that_is_not_utf8_gets_a_message(cli, make_skill, tmp_path, encoding):
    write(tmp_path, {".env": "# clé\r\nANTHROPIC_API_KEY=key\r\n".encode(encoding)})
    assert "Save it as UTF-8" in " ".join(cli("iterate", make_skill(case()), "--dry-run", code=2).err.split())


def test_each_endpoint_has_a_fingerprint_that_hides_its_address(monkeypatch):
    def at(address):
        monkeypatch.setenv("MY_OWN_BASE_URL", address)
        return endpoint_of("openai-api/my-own/model")

    assert at("http://me:secret@one/v1") == at("http://me:secret@one/v1/") != at("http://two/v1")
    assert "secret" not in at("http://me:secret@one/v1")
