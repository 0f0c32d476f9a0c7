"""Nothing fails for the way that the machine is set up."""

import os

import pytest

from skill_eval_inspect.sandboxes.docker import engine
from tests.support.scripted import bash, steps
from tests.support.skills import case, containers_of, verdicts_of


@pytest.mark.docker
def test_a_rootless_engine_gets_no_cpu_limit_and_the_user_is_told(cli, model, make_skill, monkeypatch):
    closed_root, stat, limits = "/home/someone/.local/share/docker", os.stat, []

    def stat_unless_closed(path, **options):
        if str(path).startswith("/home/someone/"):
            raise PermissionError(13, "Permission denied", path)
        return stat(path, **options)

    def agent(request):
        if request.turn:
            limits.extend(engine.client().inspect_container(c["Id"])["HostConfig"]["NanoCpus"] for c in containers_of())
        return steps(bash("sleep 0.6"))(request)

    rootless = engine.machine() | {"CpuCfsQuota": False, "DockerRootDir": closed_root}
    monkeypatch.setattr(engine, "machine", lambda: rootless)
    monkeypatch.setattr(os, "stat", stat_unless_closed)
    model.agent = agent
    skill = make_skill(case(), config='[skill_eval.sandbox]\ncpus = 1\ndisk = "1GiB"\n')
    assert "cannot limit a container's CPU" in cli("iterate", skill).err
    assert (limits, verdicts_of(skill)) == ([0], [True])


@pytest.mark.parametrize("flags", [pytest.param([], marks=pytest.mark.docker), ["--sandbox", "local"]])
def test_a_run_that_leaves_a_very_deep_tree_is_graded(cli, model, make_skill, flags):
    levels = "d/" * 500
    model.agent = steps(bash(f"touch top; for _ in 1 2 3 4 5; do mkdir -p {levels}; cd {levels}; touch low; done"))
    skill = make_skill(case({"type": "file_exists", "path": "top"}))
    cli("iterate", skill, *flags)
    assert verdicts_of(skill) == [True]
