"""Measures a model as the grader: `python -m benchmarks.grader MODEL`. It needs Docker and the model's key."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.grader.items import ITEMS, played_agent, write_benchmark_skill
from skill_eval_inspect.results.calibration import Calibration, ReviewedVerdict
from tests.support.scripted import ScriptedModel


def measure(model, parent):
    """The agent is played from a script on loopback, so only the grader's calls go to `model`."""
    with ScriptedModel(keep=False) as agent:
        agent.agent = played_agent
        played = {"PLAYED_BASE_URL": f"{agent.url}/v1", "PLAYED_API_KEY": "unused"}
        command = [sys.executable, "-m", "skill_eval_inspect", "iterate", write_benchmark_skill(parent), "--json"]
        command += ["--model", "openai-api/played/agent", "--grader-model", model]
        done = subprocess.run(command, env=os.environ | played, stdout=subprocess.PIPE, check=False)
    if not done.stdout:
        sys.exit(done.returncode)
    result = json.loads(done.stdout)
    given = {(run["eval_id"], verdict["text"]): verdict for run in result["runs"] for verdict in run["expectations"]}
    verdicts = [given.get((item.run, item.assertion), {"passed": None, "evidence": ""}) for item in ITEMS]
    reviewed = [
        ReviewedVerdict(
            run_id=item.run, text=item.assertion, reviewer=item.passes, grader=v["passed"], evidence=v["evidence"]
        )
        for item, v in zip(ITEMS, verdicts, strict=True)
    ]
    return Calibration.of(model, reviewed)


def report(found):
    lines = [
        f"{miss.run_id}: {miss.text!r} should {'pass' if miss.reviewer else 'fail'}. The grader said: {miss.evidence}"
        for miss in found.disagreements
    ]
    lines.append(f"{found.grader_model} decided {found.verdicts} of {len(ITEMS)} model-labelled items.")
    if found.agreement is not None:
        kappa = "undefined" if found.kappa is None else f"{found.kappa:.2f}"
        lines.append(f"On those, accuracy is {found.agreement:.1%} and Cohen's kappa is {kappa}.")
    return "\n".join(lines)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Name the grader's model, as in: make grader-bench MODEL=anthropic/claude-haiku-5-5")
    with tempfile.TemporaryDirectory() as folder:
        calibration = measure(sys.argv[1], Path(folder))
    print(report(calibration))
    sys.exit(calibration.exit_code)
