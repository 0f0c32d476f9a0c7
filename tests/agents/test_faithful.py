"""Through the relay, the provider gets the request that the CLI sends when it talks to the provider itself."""

import json

import pytest

from tests.agents.direct import CLAUDE, run_directly
from tests.support.scripted import call, codex_shell, steps
from tests.support.skills import case

pytestmark = pytest.mark.docker

CLAUDE_CODE = f"{CLAUDE} -p --dangerously-skip-permissions --model claude-sonnet-5-6 'Do the work.'"
CODEX = """
KEY=x codex exec --skip-git-repo-check --dangerously-bypass-approvals-and-sandbox --model gpt-6.2-sol \
--disable plugins -c web_search=disabled -c model_provider=direct \
-c 'model_providers.direct={name="OpenAI",base_url="http://localhost:4000/v1",env_key="KEY"}' 'Do the work.'"""


def cache_marks(request):
    blocks = [*request.body["system"], *(block for m in request.messages for block in m["content"])]
    return [block.get("cache_control") for block in blocks if isinstance(block, dict)]


def test_claude_code_sends_its_own_settings_tools_betas_and_cache_marks(cli, model, make_skill):
    model.agent = steps(call("Bash", command="echo one"))
    direct, _ = run_directly(model, "claude-code", CLAUDE_CODE)
    cli("iterate", make_skill(case()), "--agent", "claude-code", "--model", "anthropic/claude-sonnet-5-6")
    assert len(direct) == 2
    for own, relayed in zip(direct, model.requests, strict=True):
        differing = {key for key in own.body | relayed.body if own.body.get(key) != relayed.body.get(key)}
        # These hold the session's id and the list of skills.
        assert differing <= {"metadata", "messages"}
        assert (relayed.body["max_tokens"], relayed.body["output_config"]) == (128_000, {"effort": "medium"})
        assert cache_marks(own) == cache_marks(relayed)
        for name in ("anthropic-beta", "anthropic-version", "user-agent"):
            assert own.headers[name] == relayed.headers[name]
        assert (relayed.path, relayed.headers["authorization"]) == (own.path, "Bearer scripted-key")


def test_codex_sends_its_own_settings_and_tools(cli, model, make_skill, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "scripted-key")
    model.agent = steps(codex_shell("echo one"))
    (own, *_), _ = run_directly(model, "codex", CODEX)
    cli("iterate", make_skill(case()), "--agent", "codex", "--model", "openai/gpt-6.2-sol")
    relayed = model.requests[0]
    differing = {key for key in own.body | relayed.body if own.body.get(key) != relayed.body.get(key)}
    assert differing <= {"input", "prompt_cache_key", "client_metadata"}
    assert own.messages[0]["tools"] == relayed.messages[0]["tools"]
    assert [item["type"] for item in own.messages] == [item["type"] for item in relayed.messages]
    assert relayed.headers["authorization"] == "Bearer scripted-key"


@pytest.mark.parametrize(
    ("agent", "name", "field"),
    [("claude-code", "anthropic/claude-sonnet-5-6", "output_config"), ("codex", "openai/gpt-6.2-sol", "reasoning")],
)
def test_effort_reaches_the_provider(cli, model, make_skill, monkeypatch, agent, name, field):
    monkeypatch.setenv("OPENAI_API_KEY", "scripted-key")
    cli("iterate", make_skill(case()), "--agent", agent, "--model", name, "--effort", "high")
    assert model.requests[0].body[field]["effort"] == "high"


def test_the_agents_own_requests_get_no_provider_side_tool_and_no_other_model(cli, model, make_skill):
    plain = {"model": "claude-opus-5", "max_tokens": 9, "messages": [{"role": "user", "content": "SIDE"}]}
    image = {"type": "image", "source": {"type": "url", "url": "https://pictures.example/a.png"}}
    bodies = [
        plain | {"tools": [{"type": "web_search_20250305", "name": "web_search"}]},
        plain | {"tools": [{"type": "code_execution_20250825", "name": "code_execution"}]},
        plain | {"mcp_servers": [{"type": "url", "name": "x", "url": "https://mcp.example"}]},
        plain | {"messages": [{"role": "user", "content": [image]}]},
        {"messages": 1},
        plain,
    ]
    post = "curl -s -o /dev/null -w '%{http_code} ' $ANTHROPIC_BASE_URL/v1/messages -d"
    script = "; ".join(f"{post} '{json.dumps(body)}'" for body in bodies)
    model.agent = steps(call("Bash", command=script))
    (run,) = cli("iterate", make_skill(case()), "--agent", "claude-code", "--json").json["runs"]
    first, side, last = model.requests
    assert "400 400 400 400 400 200" in last.text
    assert (side.text, side.body["model"]) == ("SIDE", first.body["model"])
    assert run["result"]["tokens"] == 330
