"""Mock files are read as `claude plugin eval` reads them, and calls get the answers that the files describe."""

import asyncio
import json

import pytest
from inspect_ai.model import ChatMessageAssistant, ModelOutput, execute_tools
from inspect_ai.tool import ToolCall

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.mcp_mocks.answering import MockAbortedError, MockResponder
from skill_eval_inspect.mcp_mocks.reader import read_mock_servers
from skill_eval_inspect.reading.notes import Notes

AGENT = "---\ntype: agent\nabort_when: asked to delete\n---\nYou are a tracker."


class Mocks:
    """Mock files in a folder, and a model that gives prepared replies."""

    def __init__(self, root):
        self.root, self.notes, self.replies, self.requests = root, Notes(), [], []

    def read(self, files, **options):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text.encode())
        servers = read_mock_servers([self.root / "mocks", self.root / "case/mocks"], self.root, self.notes, **options)
        self.responder = MockResponder(servers, self.generate, max_turns=1)
        return servers

    async def generate(self, role, messages):
        self.requests.append("\n".join(message.text for message in messages))
        return ModelOutput.from_content("model", self.replies.pop(0))

    def call(self, name, **arguments):
        [server] = self.responder.servers
        [tool] = [tool for tool in server.tools if tool.name == name]
        answer = asyncio.run(self.responder.answer(server, tool, arguments))
        return f"error: {answer.text}" if answer.is_error else answer.text


@pytest.fixture
def mocks(tmp_path):
    return Mocks(tmp_path / "evals")


def test_fields_and_files_are_inserted_once(mocks):
    body = "\ufeff---\r\n---\r\n{{input.a}}|{{ input.b.0 }}|{{input.b}}|{{input.none}}|"
    body += "{{file:fixtures/{input.n}.json}}\r\n"
    mocks.read({"mocks/t/get.md": body, "mocks/t/fixtures/7.json": "{{input.a}}", "mocks/t/secret.json": "no"})
    assert mocks.call("get", a="{{input.n}}", b=[True, "é"], n=7) == '{{input.n}}|true|[true,"é"]||{{input.a}}'
    assert mocks.call("get", n=8) == "error: fixtures/8.json: no such fixture"
    assert mocks.call("get", n="../secret") == "error: fixtures/../secret.json: no such fixture"


@pytest.mark.parametrize(
    ("expect", "good", "bad"),
    [
        ("a: string", "", 1),
        ("a: number", 1.5, True),
        ("a: array", [], None),
        ("a: [low, 2]", "2", "high"),
        ("a: 5", 5.0, 6),
        ("a: /^bug-\\d+$/i", "BUG-1", "a bug-1"),
        ("a.0.b: true", [{"b": True}], [{"b": False}]),
    ],
)
def test_a_call_that_breaks_expect_ends_the_run(mocks, expect, good, bad):
    mocks.read({"mocks/t/put.md": f"---\nexpect:\n  {expect}\n---\nok"})
    assert mocks.call("put", a=good) == "ok"
    for value in (bad, good):
        with pytest.raises(MockAbortedError, match=r"put on the server t ended the run: a\S* must"):
            mocks.call("put", a=value)
    assert [call.failed for call in mocks.responder.calls] == [False, True]


def test_a_case_replaces_the_suites_mocks_tool_by_tool(mocks):
    server = "---\ntype: agent\ntools: [a, b, c]\n---\nPlay."
    files = {"mocks/t/_server.md": server, "mocks/t/B.md": "B", "mocks/t/b.md": "suite", "case/mocks/t/c.md": "case"}
    [found] = mocks.read(files)
    assert {tool.name: tool.body for tool in found.tools} == {"B": "B", "a": "Play.", "b": "suite", "c": "case"}


def test_a_plugins_server_keeps_claude_codes_name(mocks):
    files = {"mocks/tracker/a.md": "", "mocks/plugin_p_my_wiki/a.md": "", "mocks/trackr/a.md": ""}
    mocks.read(files, plugin="p", declared=["tracker", "my.wiki"])
    names = {tool.name for tool in mocks.responder.tools()}
    assert names == {"mcp__plugin_p_tracker__a", "mcp__plugin_p_my_wiki__a", "mcp__trackr__a"}
    assert 'Did you mean "tracker"?' in mocks.notes.problems[0].message


def test_tools_run_under_inspect_with_the_saved_schemas(mocks):
    schema = {"type": "object", "properties": {"to": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"type": "integer"}}}
    listing = json.dumps({"tools": [{"name": "move", "description": "Moves it.", "inputSchema": schema}]})
    files = {"_tools.json": listing, "move.md": "to {{input.to}}", "down.md": "---\nerror: true\n---\n503 {{input.x}}"}
    mocks.read({f"mocks/t/{name}": text for name, text in files.items()})
    tools = mocks.responder.tools()
    assert (tools[1].description, tools[1].parameters.properties["to"].type) == ("Moves it.", "integer")
    calls = [ToolCall("1", "mcp__t__move", {"to": 3}), ToolCall("2", "mcp__t__down", {"x": "now"})]
    moved, failed = asyncio.run(execute_tools([ChatMessageAssistant(content="", tool_calls=calls)], tools)).messages
    assert (moved.text, failed.error.message) == ("to 3", "503 now")


def test_an_agent_mock_sees_earlier_calls_and_may_fail_or_abort(mocks):
    mocks.read({"mocks/t/find.md": AGENT})
    mocks.replies = ["issue 1", "ERROR: not found", "ABORT: it deleted"]
    assert [mocks.call("find", q="x"), mocks.call("find", q="y")] == ["issue 1", "error: not found"]
    assert all(part in mocks.requests[1] for part in ("You are a tracker.", "asked to delete", "issue 1", '"q": "y"'))
    with pytest.raises(MockAbortedError, match="it deleted"):
        mocks.call("find")
    assert not mocks.responder.recordings


def test_agent_mocks_have_a_call_limit(mocks):
    mocks.read({"mocks/t/find.md": AGENT})
    mocks.replies = ["ok"] * 4
    assert [mocks.call("find") for _ in range(4)] == ["ok"] * 4
    with pytest.raises(MockAbortedError, match="more than 4 times"):
        mocks.call("find")


def test_recordings_are_replayed_until_the_mock_changes(mocks):
    mocks.read({"mocks/t/find.md": AGENT})
    mocks.replies = ["none", "ERROR: busy", "fresh"]
    first = [mocks.call("find", a=1, b=2), mocks.call("find", a=1, b=2)]
    mocks.read({f"mocks/.replay/{path}": text for path, text in mocks.responder.recordings.items()})
    assert [mocks.call("find", b=2, a=1), mocks.call("find", b=2, a=1)] == first == ["none", "error: busy"]
    mocks.read({"mocks/t/find.md": AGENT + " Be brief."})
    assert mocks.call("find", a=1, b=2) == "fresh"


def test_claude_codes_recordings_are_replayed_in_order(mocks):
    recordings = {
        f"mocks/.replay/t/find-{key}.json": json.dumps({"input": {"q": 1}, "output": key, "recordedAt": when})
        for key, when in (("b", "2027-01-01"), ("a", "2027-01-02"))
    }
    mocks.read({"mocks/t/find.md": AGENT} | recordings)
    assert [mocks.call("find", q=1) for _ in range(3)] == ["b", "a", "a"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.md", "---\nexpects: {}\n---\n", r"a.md:2: expects is not a known key"),
        ("a.md", "---\nexpect:\n  a: {b: string}\n---\n", r"a.md:3: expect.a must be a type"),
        ("a.md", "---\nexpect:\n  a: /(/\n---\n", "is not a regular expression"),
        ("a.md", "---\nabort_when: x\n---\n", 'needs "type: agent"'),
        ("a.md", "---\ntype: agent\n---\n", "has no instructions"),
        ("a.md", "---\ntype: agent\nerror: true\n---\nx", "is for fixed mocks"),
        ("a.md", "---\ntools: [a]\n---\n", "belongs in _server.md"),
        ("a.md", "{{file:../../../outside}}", "no file in this folder matches"),
        ("a b.md", "", "cannot be the name"),
        ("_server.md", "x", 'needs "type: agent" and a "tools:" list'),
        ("_server.md", "---\ntype: agent\ntools: [a, b]\nexpect: {a: 1}\n---\nx", "every tool"),
        ("_tools.json", "{}", "tools is missing"),
    ],
)
def test_a_bad_mock_is_refused_by_name(mocks, name, text, message):
    with pytest.raises(InputError, match=message):
        mocks.read({f"mocks/t/{name}": text})


def test_a_fixture_may_not_link_out_of_the_suite(mocks, tmp_path):
    (tmp_path / "private").write_text("private")
    mocks.read({"mocks/t/a.md": "x"})
    (mocks.root / "mocks/t/link").symlink_to(tmp_path / "private")
    with pytest.raises(InputError, match="links to a file outside"):
        mocks.read({"mocks/t/a.md": "{{file:link}}"})
