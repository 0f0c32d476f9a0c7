"""Waiting for a core counts against no limit."""

import asyncio
import time
from contextlib import AsyncExitStack

import pytest

from skill_eval_inspect.sandboxes.docker import clock, cpu, engine
from skill_eval_inspect.sandboxes.docker.cores import CoreQueue
from skill_eval_inspect.sandboxes.docker.cpu import CpuCounters, ThreadTime
from skill_eval_inspect.sandboxes.docker.workspace import ContainerWorkspace
from skill_eval_inspect.sandboxes.providers import ContainerSandbox
from skill_eval_inspect.sandboxes.specs import ContainerSpec
from tests.support.scripted import bash, steps
from tests.support.skills import benchmark, case, command

BURN = "(ulimit -t 1; while :; do :; done)"


def after(*, used, threads=(), runnable=0, others=10, load=24):
    times = {str(number): ThreadTime(*time) for number, time in enumerate(threads)}
    return CpuCounters(used, times, runnable, machine_used=used + others, machine_runnable=load)


@pytest.mark.parametrize(
    ("runnable_before", "reading", "cpus", "waited"),
    [
        pytest.param(1, after(used=1, runnable=1), 2, 9, id="one thread in a crowd"),
        pytest.param(8, after(used=4, runnable=8), 2, 8, id="many threads would have had two cores"),
        pytest.param(8, after(used=20, runnable=8, others=0), 2, 0, id="its own threads queue behind each other"),
        pytest.param(1, after(used=5, runnable=1), 0.5, 0, id="its own limit slows it"),
        pytest.param(0, after(used=0), 2, 0, id="asleep in a crowd"),
        pytest.param(0, after(used=0.5, threads=[(0.5, 2)]), 2, 2, id="mostly asleep"),
        pytest.param(0, after(used=0.5, load=8), 2, 1.5, id="its processes have ended"),
        pytest.param(1, after(used=3, runnable=1, others=0, load=1), 2, 0, id="alone, and asleep between readings"),
    ],
)
def test_the_wait_in_ten_seconds(runnable_before, reading, cpus, waited):
    interval = cpu.between(CpuCounters(runnable=runnable_before), reading, 10, cpus=cpus, cores=2)
    assert interval.waited == pytest.approx(waited)


def test_counters_are_read_whatever_a_process_is_called():
    rest = "0 -1 0 0 0 0 0 100 20 300 4 20 0 1"
    printed = f"""/proc/stat:cpu  700 0 300 9999 0
/proc/loadavg:0.5 0.4 0.3 7/200 13
/proc/1/stat:1 (sh) S 0 1 1 {rest}
/proc/9/stat:9 (a) S 1 b) R 1 9 9 {rest}
/proc/1/task/1/stat:1 (sh) R 0 1 1 {rest}
/proc/9/task/9/stat:9 (a) S 1 b) R 1 9 9 {rest}
/proc/1/task/1/schedstat:5 5 5
/proc/9/task/9/schedstat:1000000000 3000000000 5
"""
    assert CpuCounters.parse(printed.encode()) == CpuCounters(8.48, {"9": ThreadTime(1, 3)}, 1, 10, 7)


@pytest.mark.anyio
async def test_heavy_commands_start_one_to_a_core_and_quick_ones_more():
    queue, entered = CoreQueue(2), []

    async def enter(run):
        await queue.enter(run)
        entered.append(run)

    async def running_after_one_leaves(*, was_heavy):
        queue.leave(entered.pop(0), was_heavy=was_heavy)
        await asyncio.sleep(0.01)
        return len(entered)

    tasks = [asyncio.create_task(enter(run)) for run in range(1, 40)]
    await asyncio.sleep(0.01)
    assert await running_after_one_leaves(was_heavy=True) == 2
    assert [await running_after_one_leaves(was_heavy=False) for _ in range(8)] == [3, 4, 5, 6, 7, 8, 8, 8]
    queue.saw_heavy_command()
    assert [await running_after_one_leaves(was_heavy=True) for _ in range(8)] == [7, 6, 5, 4, 3, 2, 2, 2]
    for task in tasks:
        task.cancel()


@pytest.mark.docker
@pytest.mark.anyio
@pytest.mark.parametrize(("waited", "unfair"), [(0.05, False), (0.5, True)])
async def test_an_agents_own_timeout_is_unfair_only_after_a_long_wait(monkeypatch, waited, unfair):
    monkeypatch.setattr(cpu, "between", lambda before, after, seconds, **_: cpu.Interval(0, seconds, waited * seconds))
    async with AsyncExitStack() as held:
        workspace = ContainerWorkspace(ContainerSandbox(ContainerSpec(image="debian:bookworm-slim"), held), ())
        await workspace.stage([])
        began = time.monotonic()
        await workspace.sandbox.exec(["sleep", "1"])
        workspace.killed_by_agent("npm test", time.monotonic() - began)
    assert (workspace.killed, workspace.timed_out_unfairly(run_timed_out=True)) == (["npm test"], unfair)


@pytest.mark.docker
@pytest.mark.anyio
async def test_a_run_that_ends_during_a_command_frees_its_core(monkeypatch):
    queue = CoreQueue(1)
    monkeypatch.setattr(clock.CoreQueue, "shared", lambda cores: queue)
    async with AsyncExitStack() as held:
        workspace = ContainerWorkspace(ContainerSandbox(ContainerSpec(image="debian:bookworm-slim"), held), ())
        await workspace.stage([])
        await workspace.take_core()
        next_run = asyncio.create_task(queue.enter("next"))
        await asyncio.sleep(0.01)
        assert not next_run.done()
        await workspace.listing(stop_processes=True)
        assert next_run.done()


@pytest.fixture
def crowded(monkeypatch):
    """Every container shares one core, and none queues for it."""
    api = engine.client()
    create = api.create_host_config
    monkeypatch.setattr(api, "create_host_config", lambda **options: create(**options, cpuset_cpus="0"))
    monkeypatch.setattr(clock.CoreQueue, "shared", lambda cores: CoreQueue(99))


@pytest.mark.docker
@pytest.mark.usefixtures("crowded")
def test_setup_commands_and_checks_that_fit_their_limit_alone_fit_it_in_a_crowd(cli, model, make_skill):
    """Four runs share a core, so each second of CPU takes four by the wall clock."""
    model.agent = steps(bash(f"{BURN}; touch made"))
    one = case(command(f"{BURN}; test -e made"), setup=[f"{BURN}; true"], limits={"command_seconds": 3, "seconds": 4})
    skill = make_skill(one)
    cli("iterate", skill, "--epochs", 4)
    assert [(run["result"]["pass_rate"], run["limit"]) for run in benchmark(skill)["runs"]] == [(1, None)] * 4
