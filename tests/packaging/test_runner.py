import os
import shutil
import subprocess

import pytest

from tests.support.scripted import bash, steps
from tests.support.skills import ROOT, benchmark, case, contains, has_skill, latest


@pytest.mark.docker
def test_compose_runs_validate_in_sibling_sandboxes_as_the_repositorys_owner(model, make_skill, tmp_path):
    """The runner installs a wheel of the project, outside any checkout, and does not run as root."""
    model.agent = lambda request: steps(bash(f"echo {has_skill(request)} > note.txt"))(request)
    skill = make_skill(case(contains("True", path="note.txt")))
    if os.geteuid() == 0:
        for path in (skill, *skill.rglob("*")):
            os.chown(path, 4321, 4321)
    environment = os.environ | {"SKILL_EVAL_REPO": str(skill), "SKILL_EVAL_RUNNER_NETWORK": "host"}
    run = ["docker", "compose", "run", "--build", "--rm", "--no-TTY", "skill-eval", "validate"]
    done = subprocess.run(run, cwd=ROOT, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    assert benchmark(skill)["lift"]["mean"] == 1
    assert {path.stat().st_uid for path in latest(skill).rglob("*")} == {skill.stat().st_uid}


def test_the_workflow_passes_actionlint():
    if not shutil.which("actionlint"):
        pytest.skip("needs actionlint")
    done = subprocess.run(["actionlint", ROOT / "docs/workflows/skill-eval.yml"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
