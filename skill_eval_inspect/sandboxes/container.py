"""One confined, throwaway container."""

import asyncio
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.resources import files
from typing import Any, TypeVar

from docker.types import LogConfig, Ulimit

from skill_eval_inspect.errors import DiskLimitError, PrerequisiteError, SandboxError
from skill_eval_inspect.sandboxes import engine
from skill_eval_inspect.sandboxes.archive import Entry, tar_pieces
from skill_eval_inspect.sandboxes.channel import Channel, Finished
from skill_eval_inspect.sandboxes.layout import HOME, SKILLS, UID, WORKSPACE
from skill_eval_inspect.sandboxes.specs import ContainerSpec

T = TypeVar("T")

_SUPERVISOR = (files(__package__) / "scripts/supervisor.sh").read_text()
_FOLDERS = [
    *(Entry(folder, None, 0o755) for folder in (WORKSPACE, SKILLS, HOME)),
    *(Entry(folder, None, 0o1777, owner=0) for folder in ("/tmp", "/var/spool/skill-eval")),
]
_HOSTS = Entry("/etc/hosts", b"127.0.0.1 localhost sandbox\n::1 localhost\n", owner=0)

# The engine works through requests at the same pace however many wait, so a short queue gets the first runs going.
_ENGINE_CALLS = ThreadPoolExecutor(12, "docker")


class Container:
    """Starts on its first command."""

    def __init__(self, spec: ContainerSpec) -> None:
        self._spec = spec
        self._id: str | None = None
        self._starting: asyncio.Task[Channel] | None = None
        self._watchdog: asyncio.Task[None] | None = None
        self._running = 0
        self._disk_exceeded = False

    async def run(self, script: str, stdin: bytes | None, timeout: float | None, limit: int) -> Finished:
        self._starting = self._starting or asyncio.create_task(self._start())
        channel = await asyncio.shield(self._starting)
        self._running += 1
        try:
            finished = await channel.run(script, stdin, timeout, limit)
        finally:
            self._running -= 1
        if self._disk_exceeded:
            self._disk_exceeded = False
            raise DiskLimitError(f"The run wrote more than its limit of {self._spec.disk:,} bytes.")
        return finished

    async def remove(self) -> None:
        if self._starting is None:
            return
        await asyncio.wait([self._starting])
        if self._watchdog:
            self._watchdog.cancel()
        if container := self._id:
            # Whatever an engine that has gone away still holds is removed at exit, or by `clean`.
            with suppress(SandboxError):
                await _engine_call(lambda: engine.remove(container))
        if not self._starting.exception():
            await self._starting.result().close()

    async def _start(self) -> Channel:
        stream, container = await _engine_call(self._launch)
        self._watchdog = asyncio.create_task(self._watch_disk(container))
        return Channel(stream, lambda: _kill_all(container))

    def _launch(self) -> tuple[socket.socket, str]:
        api, spec = engine.client(), self._spec
        confinement = api.create_host_config(
            auto_remove=True,
            network_mode="default" if spec.network else "none",
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            mem_limit=spec.memory,
            memswap_limit=spec.memory,
            shm_size=min(spec.memory // 2, 1 << 30),
            nano_cpus=int(spec.cpus * 1e9),
            pids_limit=spec.processes,
            ulimits=[Ulimit(name="fsize", soft=spec.disk, hard=spec.disk), Ulimit(name="core", soft=0, hard=0)],
            log_config=LogConfig(type="none"),
        )
        container = self._id = api.create_container(
            spec.image,
            # The script travels in a variable so that no `pkill -f` of the agent's matches its text by chance.
            entrypoint=["sh", "-c", 'eval "$SUPERVISOR"'],
            command=[],
            environment={"HOME": HOME, "SUPERVISOR": _SUPERVISOR},
            user=f"{UID}:{UID}",
            hostname="sandbox",
            working_dir=WORKSPACE,
            stdin_open=True,
            healthcheck={"test": ["NONE"]},
            # Skipping the engine's network set-up saves a third of the start, but leaves /etc/hosts to us.
            network_disabled=not spec.network,
            use_config_proxy=False,
            labels={engine.OWNER_LABEL: engine.owner()},
            host_config=confinement,
        )["Id"]
        api.put_archive(container, "/", b"".join(tar_pieces(_FOLDERS if spec.network else [*_FOLDERS, _HOSTS])))
        # The wrapper owns the HTTP response, whose collection would close the socket.
        self._attachment: Any = api.attach_socket(container, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
        api.start(container)
        return getattr(self._attachment, "_sock", self._attachment), container

    async def _watch_disk(self, container: str) -> None:
        """Docker's own quota needs a file system that most hosts lack, so we measure and kill instead."""
        allowed, last, was_running = self._spec.disk, time.monotonic(), False
        with suppress(SandboxError):
            while True:
                await asyncio.sleep(1)
                due, was_running = (was_running and self._running) or time.monotonic() - last > 10, self._running > 0
                if not due:
                    continue
                used = await _engine_call(lambda: _bytes_written(container))
                last = time.monotonic()
                if used > allowed:
                    # What is left still has to be collected and checked, which takes room too.
                    allowed, self._disk_exceeded = used + self._spec.disk, True
                    await _kill_all(container)


def _bytes_written(container: str) -> int:
    listed = engine.client().containers(filters={"id": container}, size=True)
    return sum(entry.get("SizeRw", 0) for entry in listed)


async def _kill_all(container: str) -> None:
    api = engine.client()
    await _engine_call(lambda: api.exec_start(api.exec_create(container, ["sh", "-c", "kill -9 -1"])["Id"]))


async def _engine_call(call: Callable[[], T]) -> T:
    try:
        return await asyncio.get_running_loop().run_in_executor(_ENGINE_CALLS, call)
    except (PrerequisiteError, *engine.FAILURES) as error:
        raise SandboxError(f"Docker failed: {getattr(error, 'explanation', None) or error}") from error
