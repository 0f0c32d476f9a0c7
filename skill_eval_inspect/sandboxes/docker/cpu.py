"""Works out, from two readings of `/proc`, how much longer a container's work took because others had the cores.

`/proc` is read from inside the container, so this works with any cgroup version and on a remote engine.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple, Self

_TICK = 0.01
_MACHINE = re.compile(r"^/proc/stat:cpu +(\d+) (\d+) (\d+) ", re.MULTILINE)
_LOAD = re.compile(r"^/proc/loadavg:\S+ \S+ \S+ (\d+)/", re.MULTILINE)
_PROCESS = re.compile(r"^/proc/\d+/stat:.*\) (?:\S+ ){11}(\d+) (\d+) (\d+) (\d+) ", re.MULTILINE)
_THREAD = re.compile(r"^/proc/\d+/task/(\d+)/stat:.*\) (\S) \d+ \d+ (\d+) ", re.MULTILINE)
_SCHEDULING = re.compile(r"^/proc/\d+/task/(\d+)/schedstat:(\d+) (\d+) ", re.MULTILINE)
_SUPERVISOR_SESSION = "1"


class ThreadTime(NamedTuple):
    ran: float = 0
    queued: float = 0


@dataclass(frozen=True)
class CpuCounters:
    """Times are seconds since the process or the machine started. The defaults describe a new container."""

    used: float = 0
    """CPU time of the container's processes, those that have ended included."""
    threads: dict[str, ThreadTime] = field(default_factory=dict)
    runnable: int = 0
    """The container's threads that are running or waiting for a core."""
    machine_used: float = 0
    machine_runnable: int = 0

    @classmethod
    def parse(cls, printed: bytes) -> Self:
        """Reads what `counters` in `scripts/supervisor.sh` prints. A counter that is missing reads as zero."""
        text = printed.decode(errors="replace")
        states = {thread: state for thread, state, session in _THREAD.findall(text) if session != _SUPERVISOR_SESSION}
        return cls(
            used=sum(int(ticks) for process in _PROCESS.findall(text) for ticks in process) * _TICK,
            threads={
                thread: ThreadTime(int(ran) / 1e9, int(queued) / 1e9)
                for thread, ran, queued in _SCHEDULING.findall(text)
                if thread in states
            },
            runnable=list(states.values()).count("R"),
            machine_used=sum(int(ticks) for machine in _MACHINE.findall(text) for ticks in machine) * _TICK,
            machine_runnable=sum(map(int, _LOAD.findall(text))),
        )


class Interval(NamedTuple):
    used: float
    """Seconds of CPU."""
    busy: float
    """Seconds in which the container ran or wanted to."""
    waited: float
    """The part of `busy` that it would have been spared on an idle machine."""


def between(before: CpuCounters, after: CpuCounters, seconds: float, *, cpus: float, cores: int) -> Interval:
    """`cpus` is the container's own limit. Time lost to that limit is the run's own, however many runs there are."""
    used = max(after.used - before.used, 0)
    busy_throughout = before.runnable and after.runnable
    busy = seconds if busy_throughout else min(seconds, used + _queued(before, after, used, cores))
    alone = used / min(max(before.runnable, after.runnable, 1), cpus)
    used_by_others = after.machine_used - before.machine_used - used
    return Interval(used, busy, max(min(busy - alone, used_by_others), 0))


def _queued(before: CpuCounters, after: CpuCounters, used: float, cores: int) -> float:
    """The kernel forgets how long an ended thread queued, so that part is estimated from the machine's load."""
    ran = queued = 0.0
    for thread, now in after.threads.items():
        earlier = before.threads.get(thread, ThreadTime())
        ran, queued = ran + now.ran - earlier.ran, queued + now.queued - earlier.queued
    threads_per_core = max(before.machine_runnable, after.machine_runnable, cores) / cores
    return queued + max(used - ran, 0) * (threads_per_core - 1)
