"""However a command ends, its containers go, and nobody else's."""

import os
import signal
import threading

import pytest

from skill_eval_inspect.sandboxes.docker import engine, launching
from tests.support.scripted import bash, steps
from tests.support.skills import benchmark, case, containers_of, latest, spawn, wait_until

pytestmark = pytest.mark.docker


@pytest.fixture
def bystander():
    api = engine.client()
    made = []

    def start(**options):
        made.append(
            api.create_container("debian:bookworm-slim", ["sleep", "300"], network_disabled=True, **options)["Id"]
        )
        api.start(made[-1])
        return lambda id=made[-1]: bool(api.containers(filters={"id": id}))

    yield start
    for container in made:
        engine.remove(container)


def test_200_runs_leave_no_container_network_or_volume(cli, model, make_skill):
    def others():
        volumes = engine.client().volumes()["Volumes"] or []
        return {
            item["Name"] for item in [*engine.client().networks(), *volumes] if not item["Name"].startswith("inspect")
        }

    before, model.agent = others(), steps(bash("true"))
    counts = cli("validate", make_skill(*[case()] * 10), "--epochs", "10", "--json").json["counts"]
    assert [arm["graded"] for arm in counts.values()] == [100, 100]
    assert (containers_of(), others()) == ([], before)


@pytest.mark.parametrize(("flags", "config"), [(["-j", "2"], ""), ([], "MEMORY")])
def test_no_more_run_at_once_than_the_flag_or_the_memory_allows(cli, model, make_skill, flags, config):
    alive = []

    def agent(request):
        alive.append(len(containers_of()))
        return steps(bash("sleep 0.3"))(request)

    model.agent = agent
    third = engine.client().info()["MemTotal"] // 3
    cli(
        "validate",
        make_skill(case(), config=config.replace("MEMORY", f"[skill_eval.sandbox]\nmemory = {third}")),
        *flags,
    )
    assert max(alive) == 2


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_a_signal_keeps_finished_runs_and_resume_makes_only_the_rest(cli, model, make_skill, bystander, sent, code):
    still_running = bystander()
    skill = make_skill(case(prompt="Quick."), case(prompt="Slow."))
    model.agent = lambda request: steps(bash("sleep 200" if "Slow." in request.text else "true"))(request)
    with spawn("run", skill) as process:
        wait_until(lambda: len(list(skill.glob("evals/workspace/iteration-1/eval-1/*/run-1"))) == 2)
        wait_until(lambda: [container["State"] for container in containers_of(process.pid)] == ["running"] * 2)
        process.send_signal(sent)
        assert "Traceback" not in process.communicate(timeout=90)[1]
    assert process.returncode == code
    if sent == signal.SIGKILL:
        wait_until(lambda: not containers_of(process.pid))
    assert not containers_of(process.pid)
    assert still_running()
    assert cli("report", skill, "--json", code=3).json["counts"]["with_skill"]["graded"] == 1

    model.requests.clear()
    model.agent = steps()
    cli("run", skill, "--resume")
    assert [request.text for request in model.requests] == ["Slow.", "Slow."]
    assert (latest(skill).name, benchmark(skill)["complete"]) == ("iteration-1", True)


def test_clean_removes_a_dead_commands_containers_and_no_others(cli, bystander):
    strangers, living = bystander(), bystander(labels={engine.OWNER_LABEL: engine.owner()})
    left = bystander(labels={engine.OWNER_LABEL: f"{engine.this_machine()} {2**22 + 1} x"})
    assert "Removed" in cli("clean").out
    assert (strangers(), living(), left()) == (True, True, False)


@pytest.mark.parametrize(("losses", "code", "status"), [(1, 0, "graded"), (2, 3, "error")])
def test_a_lost_container_is_retried_then_an_error_and_never_tool_output(cli, model, make_skill, losses, code, status):
    remaining = [None] * losses

    def agent(request):
        if request.turn == 1 and remaining:
            remaining.pop()
            engine.remove(containers_of()[0]["Id"])
        return steps(bash("echo fine"), bash("echo fine"))(request)

    model.agent = agent
    result = cli("iterate", make_skill(case()), "--json", code=code).json
    assert result["runs"][0]["status"] == status
    assert {request.last for request in model.requests if request.turn} == {"fine\n"}
    assert sum(role["calls"] for role in result["spent"].values()) == len(model.requests)


def test_a_run_does_not_queue_behind_the_spares(monkeypatch):
    began, released = threading.Event(), threading.Event()

    def launch(spec):
        if threading.current_thread().name.startswith("spares"):
            began.set()
            released.wait()
        return spec

    monkeypatch.setattr(launching, "launch", launch)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    spares = launching.Spares()
    spares.start(["spec", "spec"])
    began.wait()
    under_way, queued = spares.take("spec"), spares.take("spec")
    try:
        assert (queued.result(timeout=30), under_way.done()) == ("spec", False)
    finally:
        released.set()
