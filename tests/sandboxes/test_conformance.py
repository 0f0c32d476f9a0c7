"""Inspect's own conformance suite for sandbox providers."""

import pytest
from inspect_ai.util._sandbox.self_check import *  # noqa: F403

from skill_eval_inspect.sandboxes.docker.images import Images, default_layer
from skill_eval_inspect.sandboxes.providers import ContainerSandbox
from skill_eval_inspect.sandboxes.specs import ContainerSpec

pytestmark = [pytest.mark.docker, pytest.mark.anyio]

NEEDS_ROOT = ("test_exec_as_user", "test_read_file_as_user", "test_write_file_as_user")


@pytest.fixture
async def sandbox_env(request):
    if request.node.originalname in NEEDS_ROOT:
        request.applymarker(pytest.mark.xfail(strict=True, reason="it adds a user as root, and nothing runs as root"))
    spec = ContainerSpec(image=Images(bool, print).build(default_layer()))
    environments = await ContainerSandbox.sample_init("conformance", spec, {})
    yield environments["default"]
    await ContainerSandbox.sample_cleanup("conformance", spec, environments, False)
