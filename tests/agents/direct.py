"""Runs an agent CLI in a container as its user would, to compare with."""

import anyio

from skill_eval_inspect.agents.install import image_with
from skill_eval_inspect.sandboxes.docker.images import Images, default_layer
from skill_eval_inspect.sandboxes.providers import ContainerSandbox
from skill_eval_inspect.sandboxes.relay.serving import relay
from skill_eval_inspect.sandboxes.specs import ContainerSpec

CLAUDE = (
    "ANTHROPIC_BASE_URL=http://localhost:4000 ANTHROPIC_API_KEY=x CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 claude"
)


def run_directly(model, agent, script, stdin=None):
    """Runs the CLI with its own settings, and passes its bytes to the model unread, from port 4000.

    Returns its requests, and what the script printed.
    """

    async def copy(source, target):
        async for data in source:
            await target.send(data)
        await target.send_eof()

    async def pipe(client):
        server = await anyio.connect_tcp("127.0.0.1", model.server_port)
        async with server, anyio.create_task_group() as both_ways:
            both_ways.start_soon(copy, client, server)
            both_ways.start_soon(copy, server, client)

    async def run():
        images = Images(bool, print)
        spec = ContainerSpec(image=image_with(agent, images.build(default_layer()), images))
        environments = await ContainerSandbox.sample_init("direct", spec, {})
        try:
            async with relay(environments["default"], {4000: pipe}):
                done = await environments["default"].exec(["sh", "-c", script], stdin, timeout=200)
            assert done.success, done.stdout + done.stderr
            return done.stdout
        finally:
            await ContainerSandbox.sample_cleanup("direct", spec, environments, False)

    printed = anyio.run(run)
    direct, model.requests = model.requests, []
    return direct, printed
