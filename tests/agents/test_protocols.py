"""Reading the providers' streams, and keeping one conversation from many threads."""

import pytest
from inspect_ai.model import ChatMessageAssistant, ChatMessageTool, ChatMessageUser
from inspect_ai.tool import ToolCall

from skill_eval_inspect.agents.adapters.base import Speaker
from skill_eval_inspect.agents.relay.http import HttpResponse
from skill_eval_inspect.agents.relay.protocols import protocol_for
from skill_eval_inspect.agents.relay.protocols.base import StreamError
from skill_eval_inspect.agents.relay.recorder import Recorder
from skill_eval_inspect.models.attempt import HOUR_CACHE_WRITES
from skill_eval_inspect.models.failures import NoReplyError

pytestmark = pytest.mark.anyio

USAGE = {"input_tokens": 5, "output_tokens": 1, "cache_read_input_tokens": 70, "cache_creation_input_tokens": 20}
START = {
    "type": "message_start",
    "message": {"id": "m", "model": "m", "usage": USAGE | {"cache_creation": {"ephemeral_1h_input_tokens": 20}}},
}


def block(index, start, *deltas):
    yield {"type": "content_block_start", "index": index, "content_block": start}
    yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)


def tool_use(index, *pieces):
    start = {"type": "tool_use", "id": f"t{index}", "name": "Bash", "input": {}}
    return block(index, start, *({"type": "input_json_delta", "partial_json": piece} for piece in pieces))


async def test_a_stream_with_thinking_several_calls_and_an_unknown_block_is_read_and_passed_on_whole():
    thinking = [{"type": "thinking_delta", "thinking": "Hm."}, {"type": "signature_delta", "signature": "s"}]
    events = [
        START,
        {"type": "ping"},
        *block(0, {"type": "thinking", "thinking": "", "signature": ""}, *thinking),
        *block(1, {"type": "text", "text": ""}, *({"type": "text_delta", "text": text} for text in ("Tw", "o."))),
        *block(2, {"type": "not_invented_yet"}),
        *tool_use(3, '{"comm', 'and": "ls"}'),
        *tool_use(4, ""),
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use"},
            "usage": {"output_tokens": 9, "input_tokens": None},
        },
        {"type": "message_stop"},
    ]
    output, for_cli = await protocol_for("/v1/messages").read_reply(stream := HttpResponse.of_events(events))
    assert (for_cli, output.message.text, output.stop_reason) == (stream, "Two.", "tool_calls")
    assert [call.arguments for call in output.message.tool_calls] == [{"command": "ls"}, {}]
    assert (output.usage.total_tokens, output.metadata[HOUR_CACHE_WRITES]) == (104, 20)


@pytest.mark.parametrize(
    ("path", "event", "status"),
    [
        ("/v1/messages", {"type": "error", "error": {"type": "overloaded_error"}}, 529),
        ("/v1/responses", {"type": "response.failed", "response": {"error": {"code": "rate_limit_exceeded"}}}, 429),
        ("/v1/responses", {"type": "response.failed", "response": {"error": {"code": "context_length_exceeded"}}}, 400),
    ],
)
async def test_an_error_inside_a_stream_gets_its_status_and_a_cut_stream_is_no_reply(path, event, status):
    stream = HttpResponse.of_events([event])
    with pytest.raises(StreamError) as raised:
        await protocol_for(path).read_reply(stream)
    assert raised.value.status == status
    with pytest.raises(NoReplyError):
        await protocol_for(path).read_reply(HttpResponse(200, stream.body[:-9], stream.content_type))


@pytest.mark.parametrize(
    "body",
    [
        {"input": "", "tools": [{"type": "web_search"}]},
        {"input": [{"type": "additional_tools", "tools": [{"type": "namespace", "tools": [{"type": "mcp"}]}]}]},
        {"input": [{"role": "user", "content": [{"type": "input_image", "image_url": "https://a.example/b"}]}]},
        {"input": [{"role": "user", "content": [{"type": "input_file", "file_id": "file-1"}]}]},
        {"input": "", "previous_response_id": "resp_1"},
    ],
)
def test_work_at_openai_is_found_wherever_it_is_declared(body):
    assert protocol_for("/v1/responses").forbidden(body)


def test_a_subagent_that_inherits_the_conversation_adds_only_its_own_messages():
    main, fork, nested, messages = Speaker("1"), Speaker("2", "fork"), Speaker("3"), []
    recorder = Recorder(messages, "Task.", {})
    task = ChatMessageUser(content="Task.")
    delegation = ChatMessageAssistant(content="Split.", tool_calls=[ToolCall("c", "Agent", {})])
    forked = [
        task,
        delegation,
        ChatMessageTool(content="Placeholder.", tool_call_id="c"),
        ChatMessageUser(content="Part."),
    ]
    for speaker, request, reply in [
        (main, [task], delegation),
        (fork, forked, ChatMessageAssistant(content="Did it.")),
        (nested, [ChatMessageUser(content="Other.")], ChatMessageAssistant(content="Yes.")),
        (
            main,
            [task, delegation, ChatMessageTool(content="Result.", tool_call_id="c")],
            ChatMessageAssistant(content="End."),
        ),
    ]:
        assert not recorder.is_finished()
        recorder.add_request(speaker, request)
        # A CLI may send a request twice.
        recorder.add_request(speaker, request)
        recorder.add_reply(speaker, reply)
    assert recorder.is_finished()
    assert [(message.text, (message.metadata or {}).get("subagent")) for message in messages] == [
        ("Split.", None),
        ("Part.", "fork"),
        ("Did it.", "fork"),
        ("Other.", "nested agent"),
        ("Yes.", "nested agent"),
        ("Result.", None),
        ("End.", None),
    ]
