"""Asks Docker for a confined container, attached and started."""

import os
import socket
from collections import defaultdict, deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from docker.types import LogConfig, Ulimit

from skill_eval_inspect.sandboxes.archive import Entry, tar_pieces
from skill_eval_inspect.sandboxes.docker import engine
from skill_eval_inspect.sandboxes.layout import HOME, SKILLS, UID, WORKSPACE
from skill_eval_inspect.sandboxes.specs import ContainerSpec

_SUPERVISOR = (files(__package__) / "scripts/supervisor.sh").read_text()
_FOLDERS = [
    *(Entry(folder, None, 0o755) for folder in (WORKSPACE, SKILLS, HOME)),
    *(Entry(folder, None, 0o1777, owner=0) for folder in ("/tmp", "/var/spool/skill-eval")),
]
_HOSTS = Entry("/etc/hosts", b"127.0.0.1 localhost sandbox\n::1 localhost\n", owner=0)

# Docker is no faster with more requests at once, and with fewer the first containers are ready sooner.
ENGINE_CALLS = ThreadPoolExecutor(12, "docker")


@dataclass(frozen=True)
class Launched:
    id: str
    attachment: Any
    """Kept because the socket closes when this is garbage collected."""

    @property
    def stream(self) -> socket.socket:
        stream: socket.socket = getattr(self.attachment, "_sock", self.attachment)
        return stream


def launch(spec: ContainerSpec) -> Launched:
    api = engine.client()
    confinement = api.create_host_config(
        auto_remove=True,
        network_mode="default" if spec.network else "none",
        cap_drop=["ALL"],
        security_opt=["no-new-privileges"],
        mem_limit=spec.memory,
        memswap_limit=spec.memory,
        shm_size=min(spec.memory // 2, 1 << 30),
        nano_cpus=int((spec.cpus or 0) * 1e9),
        pids_limit=spec.processes,
        ulimits=[Ulimit(name="fsize", soft=spec.disk, hard=spec.disk), Ulimit(name="core", soft=0, hard=0)],
        log_config=LogConfig(type="none"),
    )
    container = api.create_container(
        spec.image,
        # The script is passed in a variable, so that an agent's `pkill -f` cannot match its text by chance.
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
    try:
        api.put_archive(container, "/", b"".join(tar_pieces(_FOLDERS if spec.network else [*_FOLDERS, _HOSTS])))
        attachment = api.attach_socket(container, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
        api.start(container)
    except BaseException:
        engine.remove(container)
        raise
    return Launched(container, attachment)


class Spares:
    """Containers started ahead of the runs that will take them. Each is used once, like any other."""

    def __init__(self) -> None:
        self._waiting: dict[ContainerSpec, deque[Future[Launched]]] = defaultdict(deque)
        # One core is left free, because the runs cannot begin until this process has imported Inspect.
        self._launches = ThreadPoolExecutor(max(1, (os.cpu_count() or 1) - 1), "spares")

    def start(self, specs: Iterable[ContainerSpec]) -> None:
        for spec in specs:
            self._waiting[spec].append(self._launches.submit(launch, spec))

    def take(self, spec: ContainerSpec) -> Future[Launched]:
        """Returns a spare that has begun to start, or else starts a container now, ahead of the queued spares."""
        if self._waiting[spec] and not (spare := self._waiting[spec].popleft()).cancel():
            return spare
        return ENGINE_CALLS.submit(launch, spec)

    def remove(self) -> None:
        """Removes the containers that no run took."""
        started = [spare for waiting in self._waiting.values() for spare in waiting if not spare.cancel()]
        self._waiting.clear()
        wait([ENGINE_CALLS.submit(engine.remove, spare.result().id) for spare in started if not spare.exception()])


spares = Spares()
