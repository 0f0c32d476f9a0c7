"""Connects to the Docker engine, and finds and removes the containers on it that are ours."""

import atexit
import os
import socket
import subprocess
import sys
import threading
import time
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import docker
from docker.errors import APIError, DockerException, NotFound
from docker.utils import kwargs_from_env
from requests import RequestException

from skill_eval_inspect.errors import PrerequisiteError
from skill_eval_inspect.log import log
from skill_eval_inspect.sandboxes.specs import DEFAULT_CPUS

OWNER_LABEL = "skill-eval.owner"
FAILURES = (DockerException, RequestException)

_ONE_OWNER = threading.Lock()
_REAPER = """
import sys, time
if not sys.stdin.read():
    from skill_eval_inspect.sandboxes.docker import engine
    for pause in (0, 2):
        time.sleep(pause)
        engine.remove_owned(sys.argv[1])
"""


def client() -> docker.APIClient:
    """Connects to `DOCKER_HOST`, else to the current Docker context, as the `docker` command does."""
    return _connect(os.environ.get("DOCKER_HOST"), os.environ.get("DOCKER_CONTEXT"))


@cache
def _connect(host: str | None, context_name: str | None) -> docker.APIClient:
    try:
        where: dict[str, Any] = dict(kwargs_from_env())
        if not host:
            context = docker.ContextAPI.get_context(context_name)
            if context is None:
                raise PrerequisiteError(f"There is no Docker context named {context_name!r}.")
            where = {"base_url": context.Host, "tls": context.TLSConfig}
        host = where["base_url"]
        return docker.APIClient(**where, timeout=120, max_pool_size=64)
    except FAILURES as error:
        if "paramiko" in str(error):
            raise PrerequisiteError(f"Docker at {host} is reached over SSH: pip install 'docker[ssh]'.") from error
        denied = "Permission" in str(error)
        cause = "refuses this user, who must be in the `docker` group" if denied else "does not answer"
        raise PrerequisiteError(
            f"Docker at {host} {cause}. Start Docker, or point DOCKER_HOST at an engine that is running."
        ) from error


def machine() -> dict[str, Any]:
    """What `docker info` reports."""
    return _info(client())


def cpu_limit(wanted: float | None = None) -> float | None:
    """None if the engine cannot set one. It would refuse the container, where it only drops the other limits."""
    return (wanted or min(DEFAULT_CPUS, machine()["NCPU"])) if machine().get("CpuCfsQuota") else None


@cache
def _info(api: docker.APIClient) -> dict[str, Any]:
    return dict(api.info())


def owner() -> str:
    with _ONE_OWNER:
        return _owner()


@cache
def _owner() -> str:
    """The label of this process's containers.

    A container that has started ends with our connection to it. One that has only been created would outlive a
    SIGKILL, so a small process waits for ours to die and removes what is left.
    """
    label = f"{this_machine()} {os.getpid()} {uuid.uuid4().hex[:8]}"
    reaper = subprocess.Popen(
        [sys.executable, "-P", "-c", _REAPER, label],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )

    @atexit.register
    def sweep() -> None:
        try:
            remove_owned(label)
        except (PrerequisiteError, *FAILURES) as error:
            log.warning("Containers could not be removed at exit", error=str(error))
        reaper.communicate(b"done")

    return label


def this_machine() -> str:
    """Names the host and the PID namespace, since a container may have the host's name but other process ids."""
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()}/{namespace.stat().st_ino if namespace.exists() else 0}"


def remove(container: str) -> None:
    with suppress(NotFound):
        try:
            client().remove_container(container, force=True, v=True)
        except APIError as error:
            if error.status_code != 409:
                raise
            client().wait(container, timeout=60, condition="removed")


def remove_owned(label: str) -> None:
    for container in client().containers(all=True, filters={"label": f"{OWNER_LABEL}={label}"}):
        remove(container["Id"])


def leftovers() -> list[str]:
    """Our containers whose command is no longer running."""
    return [c["Id"] for c in client().containers(all=True, filters={"label": OWNER_LABEL}) if not _in_use(c)]


def _in_use(container: dict[str, Any]) -> bool:
    host, _, rest = container["Labels"][OWNER_LABEL].partition(" ")
    pid = rest.partition(" ")[0]
    if host != this_machine() or not pid.isdigit():
        return bool(container["State"] == "running" or time.time() - container["Created"] < 60)
    with suppress(PermissionError):
        try:
            os.kill(int(pid), 0)
        except ProcessLookupError:
            return False
    return True
