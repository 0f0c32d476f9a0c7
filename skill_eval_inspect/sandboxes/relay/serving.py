"""Starts the forwarder, and keeps it running."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

import anyio
from inspect_ai.util import SandboxEnvironment

from skill_eval_inspect.errors import SandboxError
from skill_eval_inspect.log import log
from skill_eval_inspect.sandboxes.relay.connections import ConnectionHandler, Multiplexer
from skill_eval_inspect.sandboxes.relay.transports import start_forwarder

_MOST_STARTS = 20


@asynccontextmanager
async def relay(sandbox: SandboxEnvironment, handlers: Mapping[int, ConnectionHandler]) -> AsyncIterator[None]:
    """Listens on loopback ports in the sandbox, and runs the port's handler on the host for each TCP connection.

    The forwarder is started again if the agent kills it. If it cannot run, the block ends with a SandboxError.
    """
    ready = anyio.Event()
    serving = asyncio.create_task(_serve(sandbox, handlers, ready))
    try:
        with anyio.CancelScope() as block:
            serving.add_done_callback(lambda _: block.cancel())
            await ready.wait()
            yield
        if block.cancelled_caught:
            serving.result()
    finally:
        serving.cancel()
        with anyio.CancelScope(shield=True):
            await asyncio.gather(serving, return_exceptions=True)


async def _serve(sandbox: SandboxEnvironment, handlers: Mapping[int, ConnectionHandler], ready: anyio.Event) -> None:
    for _ in range(_MOST_STARTS):
        transport = await start_forwarder(sandbox, list(handlers))
        try:
            await Multiplexer(transport, handlers, ready).run()
        finally:
            await transport.close()
        if not ready.is_set():
            raise SandboxError(f"The relay did not start. It needs `perl` in the image. {transport.errors}".strip())
        log.info("the relay's forwarder ended, and is started again", errors=transport.errors)
    raise SandboxError(f"The relay's forwarder was stopped {_MOST_STARTS} times. {transport.errors}".strip())
