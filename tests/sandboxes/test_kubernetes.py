"""What is sent to a cluster, and the check of its network. No cluster is needed."""

import shutil
import socket
import subprocess

import pytest
import yaml
from inspect_ai.util._sandbox.local import LocalSandboxEnvironment

from skill_eval_inspect.errors import PrerequisiteError
from skill_eval_inspect.sandboxes.config import SandboxConfig
from skill_eval_inspect.sandboxes.kubernetes import pods
from skill_eval_inspect.sandboxes.opening import sandbox_spec
from skill_eval_inspect.sandboxes.specs import KUBERNETES, ContainerSpec


@pytest.mark.parametrize(("network", "closed"), [(False, ["Ingress", "Egress"]), (True, ["Ingress"])])
def test_a_run_is_one_confined_pod_and_a_standard_network_policy(network, closed):
    from k8s_sandbox._helm import _get_expected_services

    if not shutil.which("helm"):
        pytest.skip("needs helm")
    spec = ContainerSpec(image="example/agent:1", cpus=0.1, network=network)
    release = sandbox_spec(SandboxConfig(KUBERNETES, 8, spec)).config
    helm = ["helm", "template", "12345678", release.chart, "--values", release.values]
    policy, pod = yaml.safe_load_all(subprocess.run(helm, capture_output=True, check=True).stdout)

    assert _get_expected_services([policy, pod], "12345678") == {"default"}
    assert policy["apiVersion"] == "networking.k8s.io/v1"
    assert policy["spec"] == {
        "podSelector": {"matchLabels": {"app.kubernetes.io/instance": "12345678"}},
        "policyTypes": closed,
    }
    (agent,) = pod["spec"]["containers"]
    assert "runtimeClassName" not in pod["spec"]
    assert (pod["spec"]["automountServiceAccountToken"], pod["spec"]["securityContext"]["runAsUser"]) == (False, 1000)
    assert (agent["image"], agent["securityContext"]["capabilities"]) == ("example/agent:1", {"drop": ["ALL"]})
    assert agent["resources"] == {
        "requests": {"cpu": "0.1", "memory": str(2 << 30)},
        "limits": {"cpu": "0.1", "memory": str(2 << 30), "ephemeral-storage": str(4 << 30)},
    }


@pytest.mark.anyio
async def test_a_pod_that_can_reach_the_api_server_is_refused(monkeypatch):
    monkeypatch.setattr(pods, "_GRACE_SECONDS", 0)
    with socket.socket() as api_server:
        api_server.bind(("127.0.0.1", 0))
        monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(api_server.getsockname()[1]))
        await pods.require_closed_network(LocalSandboxEnvironment())

        api_server.listen()
        with pytest.raises(PrerequisiteError, match="does not enforce NetworkPolicy"):
            await pods.require_closed_network(LocalSandboxEnvironment())

    monkeypatch.delenv("KUBERNETES_SERVICE_HOST")
    with pytest.raises(PrerequisiteError, match="could not be checked"):
        await pods.require_closed_network(LocalSandboxEnvironment())
