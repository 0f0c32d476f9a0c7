"""Puts the proxy on a loopback port in a container, and gives the variables that point programs at it."""

import asyncio
from importlib.resources import files

import anyio
from anyio.abc import ByteStream

from skill_eval_inspect.log import log
from skill_eval_inspect.sandboxes.network.hosts import Host
from skill_eval_inspect.sandboxes.network.proxy import LOOPBACK, Proxy
from skill_eval_inspect.sandboxes.providers import ContainerSandbox
from skill_eval_inspect.sandboxes.relay.serving import relay
from skill_eval_inspect.sandboxes.relay.transports import AttachedExec

PORT = 13128

_CONNECT = (files(__package__) / "connect.pl").read_text()


class HostAccess:
    def __init__(self, sandbox: ContainerSandbox) -> None:
        self._sandbox = sandbox
        self._allowed = [Host.parse(host) for host in sandbox.spec.hosts]
        self.proxy = Proxy(self._allowed, self._connect_inside)

    @property
    def variables(self) -> dict[str, str]:
        """Loopback names bypass the proxy, unless the user named one to reach a server on this machine."""
        url, named = f"http://127.0.0.1:{PORT}", {host.name for host in self._allowed}
        direct = ",".join(name for name in (*LOOPBACK, "0.0.0.0", "sandbox") if name not in named)
        lower = {"http_proxy": url, "https_proxy": url, "no_proxy": direct}
        return lower | {name.upper(): value for name, value in lower.items()} | {"NODE_USE_ENV_PROXY": "1"}

    async def open(self) -> None:
        """Serves until the sandbox is cleaned up. That spans Inspect's solver and scorer, so it takes its own task."""
        listening = asyncio.Future[None]()
        serving = asyncio.create_task(self._serve(listening))
        self._sandbox.held.push_async_callback(_stop, serving)
        await asyncio.wait([listening, serving], return_when=asyncio.FIRST_COMPLETED)
        if serving.done():
            serving.result()

    async def _serve(self, listening: asyncio.Future[None]) -> None:
        async with relay(self._sandbox, {PORT: self.proxy.serve}):
            listening.set_result(None)
            await anyio.sleep_forever()

    async def _connect_inside(self, port: int) -> ByteStream | None:
        command = ["/opt/relay/bin/perl", "-e", _CONNECT, str(port)]
        process = await AttachedExec.start(await self._sandbox.container_id(), command)
        if printed := await process.receive():
            return _ProcessStream(process, printed[1:])
        await process.close()
        return None


class _ProcessStream(ByteStream):
    """A process's standard input and output, as one connection."""

    def __init__(self, process: AttachedExec, received: bytes) -> None:
        self._process = process
        self._received = received

    async def receive(self, max_bytes: int = 65536) -> bytes:
        if not (data := self._received or await self._process.receive()):
            raise anyio.EndOfStream
        self._received = data[max_bytes:]
        return data[:max_bytes]

    async def send(self, item: bytes) -> None:
        await self._process.send(item)

    async def send_eof(self) -> None:
        """Not every way of reaching Docker can close one direction alone, so this closes both."""
        raise anyio.BrokenResourceError

    async def aclose(self) -> None:
        await self._process.close()


async def _stop(serving: asyncio.Task[None]) -> None:
    serving.cancel()
    await asyncio.wait([serving])
    if not serving.cancelled() and (error := serving.exception()):
        log.warning("The proxy for --allow-host stopped during the run", error=str(error))
