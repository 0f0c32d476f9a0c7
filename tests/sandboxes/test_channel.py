"""The channel to a real container, over a stream that splits, delays and reorders Docker's frames."""

import asyncio
import random
import socket
import struct
from contextlib import asynccontextmanager

import anyio
import pytest

from skill_eval_inspect.errors import SandboxError
from skill_eval_inspect.sandboxes.docker import engine
from skill_eval_inspect.sandboxes.docker.channel import KILLED, Channel, Finished, quote
from skill_eval_inspect.sandboxes.docker.launching import launch
from skill_eval_inspect.sandboxes.specs import ContainerSpec

pytestmark = [pytest.mark.docker, pytest.mark.anyio]

FRAME = struct.Struct(">BxxxL")


async def carry_replies(container, channel, dice):
    """Each of the two streams keeps its own order, but either may overtake the other."""
    queues, writing = {1: asyncio.Queue(), 2: asyncio.Queue()}, asyncio.Lock()

    async def deliver(stream):
        while data := await queues[stream].get():
            await asyncio.sleep(dice.random() / 200)
            cut = dice.randrange(len(data))
            for piece in filter(None, (data[:cut], data[cut:])):
                frame = FRAME.pack(stream, len(piece)) + piece
                split = dice.randrange(1, 9)
                async with writing:
                    channel.write(frame[:split])
                    await asyncio.sleep(0)
                    channel.write(frame[split:])

    async with anyio.create_task_group() as tasks:
        for stream in queues:
            tasks.start_soon(deliver, stream)
        while header := await container.read(1):
            stream, size = FRAME.unpack(header + await container.readexactly(FRAME.size - 1))
            queues[stream].put_nowait(await container.readexactly(size))
        tasks.cancel_scope.cancel()
    channel.close()


async def carry_requests(channel, container, dice):
    while data := await channel.read(dice.choice([7, 4096, 1 << 16])):
        container.write(data)
        await asyncio.sleep(0)


@asynccontextmanager
async def rough_channel(seed):
    async def never_needed():
        raise AssertionError("the channel thought that the container had stopped answering")

    launched, (ours, theirs) = launch(ContainerSpec(image="debian:bookworm-slim")), socket.socketpair()
    from_container, to_container = await asyncio.open_connection(sock=launched.stream.dup())
    from_channel, to_channel = await asyncio.open_connection(sock=theirs)
    channel = Channel(ours, never_needed)
    carriers = [
        asyncio.create_task(carry_replies(from_container, to_channel, random.Random(seed))),
        asyncio.create_task(carry_requests(from_channel, to_container, random.Random(seed))),
    ]
    try:
        yield channel, launched.id
    finally:
        for carrier in carriers:
            carrier.cancel()
        await channel.close()
        to_container.close()
        to_channel.close()
        engine.remove(launched.id)


async def to_the_end(ended):
    await asyncio.wait([ended])


def run(channel, command, stdin=None, wait=to_the_end, limit=1 << 22):
    return channel.run(f"exec setsid sh -c {quote(command)}", stdin, wait, limit)


async def sleepers(channel):
    """How many `sleep 900` are still there, once killed ones have had time to go."""
    count = "cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' ' ' | grep -c 'sleep 90[0]'"
    return int(
        (await run(channel, f"for _ in $(seq 50); do {count} >/dev/null || break; sleep .1; done; {count}")).stdout
    )


@pytest.mark.parametrize("seed", range(3))
async def test_each_command_gets_its_own_result_while_others_are_cancelled(seed):
    dice = random.Random(seed)

    async def finishes(number, content, delay):
        result = await run(channel, f"sleep {delay}\ncat; echo '@done 1 9' >&2; exit {number}", content)
        assert result == Finished(number, content, b"@done 1 9\n")

    async def cancelled_by_asyncio(content, delay):
        task = asyncio.create_task(run(channel, "sleep 900 & sleep 900", content))
        await asyncio.sleep(delay)
        task.cancel()
        await asyncio.wait([task])

    async def cancelled_by_anyio(content, delay):
        with anyio.move_on_after(delay):
            await run(channel, "sleep 900 & sleep 900", content)

    async with rough_channel(seed) as (channel, _):
        for _round in range(3):
            async with anyio.create_task_group() as tasks:
                for number in range(12):
                    content, delay = dice.randbytes(dice.choice([0, 0, 50, 400_000])), dice.random() ** 3 / 4
                    if cancel := dice.choice([None, None, cancelled_by_asyncio, cancelled_by_anyio]):
                        tasks.start_soon(cancel, content, delay)
                    else:
                        tasks.start_soon(finishes, number, content, f"{delay:.3f}")
        assert await sleepers(channel) == 0


async def test_a_command_given_up_on_at_once_is_still_killed():
    async def no_patience(ended):
        pass

    async with rough_channel(0) as (channel, _):
        assert {(await run(channel, "sleep 900", wait=no_patience)).exit_code for _ in range(10)} == {None}
        assert await sleepers(channel) == 0


async def test_output_is_cut_at_the_limit_and_the_channel_outlives_its_shell():
    async with rough_channel(0) as (channel, _):
        assert await run(channel, "seq 9999; seq 9999 >&2", limit=4) == Finished(0, b"1\n2\n", b"1\n2\n")
        assert (await run(channel, "kill -9 -1; sleep 900")).exit_code == KILLED
        assert await run(channel, "echo alive") == Finished(0, b"alive\n", b"")


async def test_a_lost_container_fails_the_running_command_and_the_next():
    async def remove_it(ended):
        await asyncio.to_thread(engine.remove, container)
        await to_the_end(ended)

    async with rough_channel(0) as (channel, container):
        for wait in (remove_it, to_the_end):
            with pytest.raises(SandboxError, match="lost the container"):
                await run(channel, "sleep 900", wait=wait)
