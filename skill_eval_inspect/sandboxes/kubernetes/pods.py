"""The pod of one run, and the check that the cluster really closes its network.

inspect-k8s-sandbox's own chart needs gVisor and Cilium. Ours, in `chart/`, needs neither.
"""

import atexit
import json
import shutil
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel

from skill_eval_inspect.errors import PrerequisiteError
from skill_eval_inspect.sandboxes.layout import HOME, SKILLS, UID, WORKSPACE
from skill_eval_inspect.sandboxes.specs import ContainerSpec

if TYPE_CHECKING:
    from inspect_ai.util import SandboxEnvironment

CHART = Path(__file__).with_name("chart")

_GRACE_SECONDS = 10
"""Some network plugins apply a policy a moment after its pod has started."""
_REACHES_API_SERVER = """
: "${KUBERNETES_SERVICE_HOST:?}" "${KUBERNETES_SERVICE_PORT:?}"
for ((second = 0; second <= $1; second++)); do
  timeout 2 bash -c ': <"/dev/tcp/$KUBERNETES_SERVICE_HOST/$KUBERNETES_SERVICE_PORT"' 2>/dev/null
  case $? in 0) sleep 1 ;; 1 | 124) echo no; exit ;; *) exit 1 ;; esac
done
echo yes
"""


def require_tools() -> None:
    if not find_spec("k8s_sandbox"):
        raise PrerequisiteError("--sandbox k8s needs one more package: pip install inspect-k8s-sandbox")
    if not shutil.which("helm"):
        raise PrerequisiteError("--sandbox k8s needs Helm. Install it, so that `helm version` works.")


@cache
def release_config(spec: ContainerSpec) -> BaseModel:
    from k8s_sandbox import K8sSandboxEnvironmentConfig

    values = {"image": spec.image, "network": spec.network, "user": UID, "folders": [WORKSPACE, SKILLS, HOME]}
    limits = {"cpus": str(spec.cpus), "memory": str(spec.memory), "disk": str(spec.disk)}
    with tempfile.NamedTemporaryFile("w", prefix="skill-eval-", suffix=".yaml", delete=False) as file:
        json.dump(values | limits, file)
    atexit.register(Path(file.name).unlink, missing_ok=True)
    return K8sSandboxEnvironmentConfig(chart=str(CHART), values=Path(file.name))


async def require_closed_network(pod: "SandboxEnvironment") -> None:
    """A cluster accepts a NetworkPolicy even if nothing enforces it, so the pod tries the cluster's own API server."""
    command = ["bash", "-c", _REACHES_API_SERVER, "bash", str(_GRACE_SECONDS)]
    answer = (await pod.exec(command, cwd="/")).stdout.strip()
    if answer == "yes":
        raise PrerequisiteError(
            "This cluster does not enforce NetworkPolicy, so the agent would have its network. Use a cluster whose "
            "network plugin enforces it, such as Calico or Cilium. If the agent may have the network, pass "
            "--allow-network."
        )
    if answer != "no":
        raise PrerequisiteError(
            "The pod's network could not be checked. That takes `bash` and `timeout`: add them to the image."
        )
