"""The relay carries raw TCP streams out of a container that has no network."""

import hashlib
import random

import anyio
import pytest
from inspect_ai.util import SandboxEnvironment

from skill_eval_inspect.errors import SandboxError
from skill_eval_inspect.sandboxes.docker.images import Images, default_layer
from skill_eval_inspect.sandboxes.providers import ContainerSandbox
from skill_eval_inspect.sandboxes.relay.frames import CHUNK, FrameKind, frame, take_frames
from skill_eval_inspect.sandboxes.relay.image import with_relay
from skill_eval_inspect.sandboxes.relay.serving import relay
from skill_eval_inspect.sandboxes.specs import ContainerSpec

ECHO, FLOOD = 4001, 4002
CLIENTS = f"""
import hashlib, os, socket, sys, threading
stalled = socket.create_connection(("127.0.0.1", {FLOOD}))
def talk(size):
    data, client = os.urandom(size), socket.create_connection(("127.0.0.1", {ECHO}))
    threading.Thread(target=lambda: (client.sendall(data), client.shutdown(socket.SHUT_WR))).start()
    heard = b"".join(iter(lambda: client.recv(1 << 16), b""))
    os.write(1, b"same " if heard == data + hashlib.md5(data).digest() else b"different ")
for size in sys.argv[1:]:
    threading.Thread(target=talk, args=(int(size),)).start()
"""


async def echo(connection):
    """Ends with a digest, which it can send only after the client has closed its own half."""
    digest = hashlib.md5()
    async for data in connection:
        digest.update(data)
        await connection.send(data)
    await connection.send(digest.digest())


async def flood(connection):
    while True:
        await connection.send(bytes(CHUNK))


class OtherProvider(SandboxEnvironment):
    """Offers nothing but whole commands."""

    read_file = write_file = sample_cleanup = None

    def __init__(self, container):
        self._container = container

    async def exec(self, *arguments, **options):
        return await self._container.exec(*arguments, **options)


@pytest.fixture
async def container():
    images = Images(bool, print)
    spec = ContainerSpec(image=with_relay(images, images.build(default_layer())))
    environments = await ContainerSandbox.sample_init("relay", spec, {})
    yield environments["default"]
    await ContainerSandbox.sample_cleanup("relay", spec, environments, False)


@pytest.mark.docker
@pytest.mark.anyio
@pytest.mark.parametrize(("wrap", "largest"), [(lambda ours: ours, 12_000_000), (OtherProvider, 1_500_000)])
async def test_streams_arrive_whole_beside_a_stalled_one_and_after_a_kill(container, wrap, largest):
    async with relay(wrap(container), {ECHO: echo, FLOOD: flood}):
        sizes = [0, 1, CHUNK + 1, largest]
        done = await container.exec(["python", "-c", CLIENTS, *map(str, sizes)], timeout=120)
        assert done.stdout.split() == ["same"] * len(sizes), done.stderr
        assert (await container.exec(["pkill", "-9", "-f", "^skill-eval-relay"])).success
        with anyio.fail_after(60):
            while (await container.exec(["python", "-c", CLIENTS, "5"], timeout=60)).stdout != "same ":
                await anyio.sleep(0.1)


@pytest.mark.docker
@pytest.mark.anyio
async def test_a_port_that_is_taken_is_an_error(container):
    async with relay(container, {ECHO: echo}):
        with pytest.raises(SandboxError, match=f"Cannot listen on port {ECHO}"):
            async with relay(container, {ECHO: echo}):
                pass


def test_frames_are_read_however_the_stream_is_cut():
    chance = random.Random(1)
    sent = [(chance.choice(list(FrameKind)), n, chance.randbytes(chance.randrange(40))) for n in range(200)]
    stream, buffer, read = b"".join(frame(*one) for one in sent), bytearray(), []
    while stream:
        cut = chance.randrange(1, 60)
        buffer += stream[:cut]
        stream = stream[cut:]
        read += take_frames(buffer)
    assert read == sent
    with pytest.raises(ValueError, match="too large"):
        list(take_frames(bytearray(b"text that is no frame")))
