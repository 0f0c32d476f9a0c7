import os
import re
import shutil
import subprocess

import pytest
import yaml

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


def test_compose_passes_every_variable_that_the_manual_names():
    manual = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    named = re.findall(r"\b(?:(?:AWS|BEDROCK|EVAL|GITHUB)_[A-Z_]+|[A-Z]+_(?:API_KEY|BASE_URL))\b", manual)
    passed = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]["skill-eval"]["environment"]
    assert set(named) - set(passed) == set()
    assert "ANTHROPIC_API_KEY" in named


def test_the_workflow_passes_actionlint():
    if not shutil.which("actionlint"):
        pytest.skip("needs actionlint")
    done = subprocess.run(["actionlint", ROOT / "docs/workflows/skill-eval.yml"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
