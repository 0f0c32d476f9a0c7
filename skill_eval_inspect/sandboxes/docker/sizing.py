"""Fits the limits that a config asks for to what the Docker engine has, and can enforce."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from skill_eval_inspect.config.settings import Sandbox
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.sandboxes.docker import engine
from skill_eval_inspect.sandboxes.specs import DEFAULT_MEMORY, ContainerSpec

_SHARE_OF_MEMORY = 0.8
_CAN_LIMIT = {"CPU": "CpuCfsQuota", "memory": "MemoryLimit", "processes": "PidsLimit"}


def fit_to_engine(
    asked: ContainerSpec, wanted: Sandbox, expected_memory: int, source: Path | None, warn: Callable[[str], None]
) -> ContainerSpec:
    """`expected_memory` is what one container uses if `wanted`, which was read from `source`, reserves none."""
    machine = engine.machine()
    cores, memory = machine["NCPU"], machine["MemTotal"]
    if wanted.cpus and wanted.cpus > cores:
        raise InputError(f"{source}: sandbox.cpus is more than the {cores} that Docker has. Lower it.")
    for key, available in {"memory": memory, "disk": _disk_size(machine["DockerRootDir"])}.items():
        if key in wanted.model_fields_set and (getattr(wanted, key) or 0) > available:
            has = f"{available / 2**30:.1f} GiB"
            raise InputError(f"{source}: sandbox.{key} is more than the {has} that Docker has. Lower it.")
    if unlimited := [resource for resource, feature in _CAN_LIMIT.items() if not machine.get(feature)]:
        warn(
            f"This Docker engine cannot limit a container's {' or '.join(unlimited)}, as is common when it is "
            "rootless. The runs go ahead without that limit."
        )
    fitting = int(memory * _SHARE_OF_MEMORY // (wanted.memory or expected_memory))
    return asked.model_copy(
        update={
            "slots": min(asked.slots, max(fitting, 1)),
            "cpus": engine.cpu_limit(wanted.cpus),
            "memory": wanted.memory or min(DEFAULT_MEMORY, memory),
        }
    )


def _disk_size(docker_root: str) -> int:
    """Docker does not report it. Its folder may be closed to this user or on another machine, so a parent stands in."""
    folders = (Path(docker_root), *Path(docker_root).parents)
    return shutil.disk_usage(next(filter(os.path.exists, folders))).total
