"""Every role's requests meet every provider's rules, which the scripted server enforces."""

import base64
import io
import random
import re

import pytest
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    ContentImage,
    ContentText,
)
from inspect_ai.tool import ToolCall, ToolInfo, ToolParam, ToolParams
from PIL import Image
from pydantic import BaseModel

from skill_eval_inspect.models.calls import ask_for, json_config
from skill_eval_inspect.models.images import fit_images, images_in
from tests.models.names import ANTHROPIC, BEDROCK, CHAT, EVERY_WIRE, GOOGLE, HELLO, RESPONSES
from tests.support.scripted import say
from tests.support.wire import Reply

pytestmark = pytest.mark.anyio


class Item(BaseModel):
    name: str
    note: str | None = None


class Items(BaseModel):
    items: list[Item]
    count: int = 1


def picture(size, format="PNG", claims="png", noisy=False):
    image = Image.frombytes("L", size, random.Random(1).randbytes(size[0] * size[1])) if noisy else Image.new("L", size)
    image.save(file := io.BytesIO(), format)
    return ContentImage(image=f"data:image/{claims};base64,{base64.b64encode(file.getvalue()).decode()}")


def after_a_tool(*results):
    calls = [ToolCall(f"call_{n}", "look", {}) for n in range(len(results))]
    answers = [
        ChatMessageTool(content=result, tool_call_id=call.id, function="look")
        for call, result in zip(calls, results, strict=True)
    ]
    return [*HELLO, ChatMessageAssistant(content="\n\n", tool_calls=calls), *answers]


LOOK = ToolInfo(
    name="look",
    description="Looks.",
    parameters=ToolParams(properties={"optional": ToolParam(type="string", description="May be left out.")}),
)


@pytest.mark.parametrize("name", EVERY_WIRE)
async def test_nested_schemas_blank_text_and_awkward_images_are_accepted(model, metered, name):
    model.agent = lambda _: say('{"items": [{"name": "a"}]}')
    blank = [
        *HELLO,
        ChatMessageAssistant(content=" "),
        ChatMessageUser(content=[ContentText(text=""), ContentText(text="\n")]),
    ]
    awkward = [
        picture((300, 9000)),
        picture((20, 20), "BMP", "bmp"),
        picture((20, 20), "JPEG"),
        ContentImage(image="data:image/png;base64,AAAA"),
    ]
    async with metered(name) as meter:
        for role in ("grader", "user", "proposer"):
            assert (await ask_for(Items, meter, role, blank)).items == [Item(name="a")]
        await meter("agent", after_a_tool("", " \n", awkward), [LOOK])
        await meter("grader", [ChatMessageUser(content=[picture((2100, 9))] * 110)])
    assert (len(model.requests), model.faults) == (5, [])
    assert all("additionalProperties" in request.raw for request in model.requests[:3]) or name in (BEDROCK, GOOGLE)


@pytest.mark.parametrize(
    ("name", "messages", "config", "fault"),
    [
        (RESPONSES, HELLO, json_config(Items), "additionalProperties"),
        (CHAT, HELLO, json_config(Items), "required"),
        (ANTHROPIC, [ChatMessageUser(content=[picture((9, 9000))])], None, "8000 pixels"),
        (ANTHROPIC, [ChatMessageUser(content=" ")], None, "non-whitespace"),
        (ANTHROPIC, after_a_tool("a")[:-1], None, "no result"),
        (BEDROCK, [ChatMessageUser(content=[picture((9, 9))] * 21)], None, "20 images"),
    ],
)
async def test_the_scripted_server_rejects_what_a_provider_would(model, metered, name, messages, config, fault):
    async with metered(name) as meter:
        with pytest.raises(Exception, match=r"400|ValidationException"):
            await meter.model_for("agent").generate(messages, **{"config": config} if config else {})
    assert fault in " ".join(model.faults)
    model.faults.clear()


async def test_a_long_screenshot_is_tiled_at_full_width_and_a_heavy_image_is_compressed():
    async def fitted(image):
        blocks = images_in(await fit_images([ChatMessageUser(content=[image])], ANTHROPIC))
        return [base64.b64decode(block.image.partition(",")[2]) for block in blocks]

    assert [Image.open(io.BytesIO(tile)).size for tile in await fitted(picture((1280, 9000)))] == [(1280, 1800)] * 5
    (heavy,) = await fitted(picture((2000, 2000), noisy=True))
    assert len(heavy) < 3_750_000


@pytest.mark.parametrize("name", [ANTHROPIC, RESPONSES, CHAT, "bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0"])
async def test_a_provider_that_rejects_structured_output_is_asked_without_it_from_then_on(model, metered, name):
    model.agent = lambda request: Reply(status=400) if "additionalProperties" in request.raw else say('{"items": []}')
    async with metered(name) as meter:
        for _ in range(2):
            assert (await ask_for(Items, meter, "grader", HELLO)).items == []
    assert len(model.requests) == 3


@pytest.mark.parametrize(("name", "mark"), [(ANTHROPIC, "cache_control"), (BEDROCK, "cachePoint")])
async def test_the_agents_prompt_is_cached_and_the_graders_is_not(model, metered, name, mark):
    async with metered(name) as meter:
        for role in ("agent", "grader"):
            await meter(role, [ChatMessageSystem(content="Be brief."), *HELLO])
    assert [mark in request.raw for request in model.requests] == [True, False]


@pytest.mark.parametrize("name", EVERY_WIRE)
async def test_effort_reaches_the_provider_only_when_given(model, metered, name):
    for effort in ("low", None):
        async with metered(name, effort=effort) as meter:
            await meter("agent", HELLO)
    assert [bool(re.search(r'(effort|level)": "low"', request.raw, re.IGNORECASE)) for request in model.requests] == [
        True,
        False,
    ]
