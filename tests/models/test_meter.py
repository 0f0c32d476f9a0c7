"""What the meter does when a provider fails, refuses or bills, through each provider's real SDK."""

import threading

import anyio
import pytest
from inspect_ai.model import ChatMessageSystem
from pydantic import BaseModel

from skill_eval_inspect.errors import RefusedError, StoppedError
from skill_eval_inspect.models.calls import ask_for
from skill_eval_inspect.models.meter import Meter
from skill_eval_inspect.models.prices import Prices
from skill_eval_inspect.models.retries import RETRIES
from skill_eval_inspect.models.trial import try_grader
from tests.models.names import ANTHROPIC, BEDROCK, CHAT, EVERY_WIRE, HELLO, RESPONSES
from tests.support.scripted import say
from tests.support.wire import Reply

pytestmark = pytest.mark.anyio


def in_turn(*replies):
    waiting = iter(replies)
    return lambda _: next(waiting)


@pytest.mark.parametrize("name", EVERY_WIRE)
async def test_outages_and_rate_limits_are_retried_and_each_kind_of_wait_is_shown_once(model, metered, said, name):
    model.agent = in_turn(*(Reply(status=status) for status in (500, 503, 429, 429)), say("done"))
    async with metered(name) as meter:
        assert (await meter("agent", HELLO)).completion == "done"
    assert [message.split(",")[0] for message in said] == [
        f"Waiting for {name} (outage)",
        f"Waiting for {name} (rate limit)",
    ]
    assert meter.usage["agent"].calls == 1


async def test_retries_end(model, metered):
    model.agent = lambda _: Reply(status=500)
    async with metered(BEDROCK) as meter:
        with pytest.raises(Exception, match="InternalServerException"):
            await meter("agent", HELLO)
    assert (len(model.requests), meter.gateway.stop.reason) == (RETRIES["outage"] + 1, None)


async def test_a_stop_ends_a_long_wait(model, metered, said):
    model.agent = lambda _: Reply(status=429, headers={"retry-after": "240"})

    async def stop_once_waiting():
        while not said:
            await anyio.sleep(0.01)
        meter.gateway.stop.set("Interrupted.")

    async with metered(ANTHROPIC) as meter, anyio.create_task_group() as tasks:
        tasks.start_soon(stop_once_waiting)
        with pytest.raises(StoppedError, match="Interrupted"):
            await meter("agent", HELLO)
    assert "in 240 s" in said[0]


async def test_a_reply_that_a_router_ends_in_an_error_is_no_answer(model, metered):
    model.agent = in_turn(Reply("I will now", failed_midway=True), say("done"))
    async with metered(CHAT) as meter:
        assert (await meter("agent", HELLO)).completion == "done"


@pytest.mark.parametrize("events", range(5))
async def test_a_stream_that_ends_early_is_no_answer_and_is_not_the_agents_cost(model, metered, events):
    model.agent = in_turn(Reply("I will now", events=events), say("done"))
    async with metered(ANTHROPIC) as meter:
        assert (await meter("agent", HELLO)).completion == "done"
    assert meter.usage["agent"].tokens == 110
    assert meter.gateway.ledger.spent == pytest.approx(meter.usage["agent"].cost_usd * (2 if events else 1))


@pytest.mark.parametrize(
    ("name", "reply", "fix"),
    [
        (ANTHROPIC, Reply("Your credit balance is too low to access the API.", status=400), "Add credit"),
        (ANTHROPIC, Reply(status=429, code="enforced_spend_limit_reached"), "Raise the limit"),
        (ANTHROPIC, Reply(status=404), "Check the id"),
        (RESPONSES, Reply(status=429, code="insufficient_quota"), "Add credit"),
        (CHAT, Reply(status=402), "Add credit"),
        (CHAT, Reply(status=401), "Check the API key"),
        (BEDROCK, Reply("The provided model identifier is invalid.", status=400), "Check the id"),
        (BEDROCK, Reply(status=403, code="ExpiredTokenException"), "aws sso login"),
    ],
)
async def test_an_error_that_no_retry_clears_stops_every_call_and_gives_the_fix(model, metered, name, reply, fix):
    model.agent = lambda _: reply
    async with metered(name) as meter:
        for _ in range(2):
            with pytest.raises(StoppedError, match=fix):
                await meter("agent", HELLO)
    assert len(model.requests) == 1


async def test_a_bad_request_stops_nothing_whatever_its_prompt_says(model, metered):
    model.agent = lambda _: Reply(status=400)
    async with metered(ANTHROPIC) as meter:
        with pytest.raises(Exception, match="scripted failure"):
            await meter("agent", [HELLO[0].model_copy(update={"content": "My credit balance is too low."})])
    assert (len(model.requests), meter.gateway.stop.reason) == (1, None)


@pytest.mark.parametrize("name", EVERY_WIRE)
async def test_a_refusal_is_marked_for_the_agent_and_raised_for_the_grader(model, metered, name):
    model.agent = lambda _: Reply(refused=True)
    async with metered(name) as meter:
        with pytest.raises(RefusedError, match="grader"):
            await ask_for(type("Empty", (BaseModel,), {}), meter, "grader", HELLO)
        assert not meter.refused
        await meter("agent", HELLO)
    assert (meter.refused, len(model.requests)) == (True, 2)


@pytest.mark.parametrize(
    ("name", "for_an_hour", "times_input"),
    [(ANTHROPIC, False, 1.25), (ANTHROPIC, True, 2), (RESPONSES, False, 1.25), (BEDROCK, False, 1.25)],
)
async def test_each_kind_of_cache_write_has_its_price(model, metered, name, for_an_hour, times_input):
    written = Reply("a", input_tokens=0, output_tokens=0, written_tokens=1000, for_an_hour=for_an_hour)
    model.agent = in_turn(Reply("a", input_tokens=1000, output_tokens=0), written)
    async with metered(name) as meter:
        await meter("user", HELLO)
        await meter("agent", HELLO)
    used = meter.usage["agent"]
    assert used.cost_usd == used.cold_cost_usd == pytest.approx(times_input * meter.usage["user"].cost_usd)
    assert Prices({}).repriced(name, used + used).cost_usd == pytest.approx(2 * used.cost_usd)


@pytest.mark.parametrize(("words", "alone"), [(4000, True), (10, False)])
async def test_one_call_warms_a_prefix_that_is_worth_it_before_the_others_start(model, metered, words, alone):
    together, overlapped = threading.Barrier(3), []

    def agent(_):
        try:
            together.wait(0.3 if alone else 60)
            overlapped.append(True)
        except threading.BrokenBarrierError:
            pass
        return say("done")

    model.agent = agent
    async with metered(ANTHROPIC) as first, anyio.create_task_group() as runs:
        for _ in range(3):
            meter = Meter(first.gateway, Prices({}), models={"agent": first.model_for("agent")})
            runs.start_soon(meter, "agent", [ChatMessageSystem(content="word " * words), *HELLO])
    assert (len(model.requests), len(overlapped)) == (3, 0 if alone else 3)


@pytest.mark.parametrize(("status", "stops"), [(200, False), (400, True), (404, True), (503, False)])
async def test_the_graders_trial_stops_the_command_only_on_a_rejection(model, metered, status, stops):
    model.trial = lambda _: Reply("not even JSON", status=status)
    async with metered(RESPONSES) as meter:
        await try_grader(meter)
    assert ("--grader-model" in (meter.gateway.stop.reason or "")) == stops
    assert model.trials
