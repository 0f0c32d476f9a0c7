import os
from functools import cache

import pytest

from tests.support.scripted import ScriptedModel
from tests.support.skills import Ran, write_skill

_PROVIDER_VARIABLES = (
    "ANTHROPIC_",
    "OPENAI_",
    "BEDROCK_",
    "GOOGLE_",
    "GEMINI_",
    "AWS_",
    "EVAL_MODEL",
    "INSPECT_",
    "GITHUB_STEP_SUMMARY",
)


@cache
def _docker_is_up():
    from skill_eval_inspect.errors import PrerequisiteError
    from skill_eval_inspect.sandboxes.docker import engine

    try:
        return bool(engine.client())
    except PrerequisiteError:
        return False


def pytest_runtest_setup(item):
    if item.get_closest_marker("docker") and not _docker_is_up():
        pytest.skip("needs a Docker engine")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("SKILL_EVAL_NO_SKIPS"):
        report.outcome, report.longrepr = (
            "failed",
            f"SKILL_EVAL_NO_SKIPS is set, and this test skipped: {report.longrepr}",
        )
    return report


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def model(monkeypatch, tmp_path):
    """A scripted provider, in an environment from which no real one can be reached."""
    for name in [name for name in os.environ if name.startswith(_PROVIDER_VARIABLES)]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    with ScriptedModel() as server:
        absent = {"AWS_SHARED_CREDENTIALS_FILE": os.devnull, "AWS_CONFIG_FILE": os.devnull}
        for name, value in (server.environment() | absent).items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def cli(model, capsys):
    """Runs the command line in this process, which saves loading Inspect for each test."""
    from skill_eval_inspect.cli import run

    def invoke(*arguments, code=0):
        capsys.readouterr()
        ran = Ran(run([str(argument) for argument in arguments]), *capsys.readouterr())
        assert code is None or ran.code == code, ran.out + ran.err
        return ran

    return invoke


@pytest.fixture
def make_skill(tmp_path):
    return lambda *cases, name="signer", **options: write_skill(tmp_path / name, cases, **options)


@pytest.fixture
def no_docker(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
