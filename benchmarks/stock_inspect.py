"""What plain Inspect takes: `bare` is one sample with no sandbox; `stock FOLDER` is the standard workload."""

import sys
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, includes, mean, scorer
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import bash
from inspect_ai.util import ComposeConfig, SandboxEnvironmentSpec, sandbox

SERVICE = {"image": "debian:bookworm-slim", "x-local": True, "init": True, "command": "tail -f /dev/null"}
SERVICE |= {"network_mode": "none", "working_dir": "/srv"}


@scorer(metrics=[mean()])
def wrote_the_notes():
    async def score(state, target):
        return Score(value=all([f"note {n}" in await sandbox().read_file(f"notes/{n}.txt") for n in (0, 5)]))

    return score


def standard(fixtures):
    files = {str(path.relative_to(fixtures)): str(path) for path in fixtures.rglob("*.py")}
    return Task(
        [Sample(f"Job {n}.", files=files) for n in range(16)],
        solver=[use_tools(bash(60)), generate()],
        scorer=wrote_the_notes(),
        epochs=3,
        sandbox=SandboxEnvironmentSpec("docker", ComposeConfig.model_validate({"services": {"default": SERVICE}})),
    )


if __name__ == "__main__":
    task = (
        standard(Path(sys.argv[2]))
        if sys.argv[1] == "stock"
        else Task([Sample("Job.", target="done")], scorer=includes())
    )
    (log,) = eval(task, model="anthropic/claude-haiku-5-5", display="none")
    sys.exit(log.status != "success")
