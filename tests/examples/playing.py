"""Runs a skill's suite with a scripted agent, to learn what its checks accept."""

import json
import shutil

from skill_eval_inspect import load_suite
from tests.support.scripted import say, steps


def direct(model, skill, scripts):
    """Has the model follow each case's script, by the case's name."""
    agents = {case.prompt: steps(*scripts.get(case.name, ())) for case in load_suite(skill).cases}
    model.agent = lambda request: next(agent for prompt, agent in agents.items() if prompt in request.text)(request)
    model.user = _answer_any_question


def play(cli, model, skill, folder, scripts, *flags):
    """The labels of the checks that failed, by case name. Runs a copy, as someone who took the folder would."""
    copy = shutil.copytree(skill, folder / skill.name, ignore=shutil.ignore_patterns("workspace"))
    direct(model, copy, scripts)
    result = cli("iterate", copy, "--workspace", folder / "results", "--json", "--min-pass-rate", 0, *flags).json
    return {
        run["eval_name"]: [e["text"] for e in run["expectations"] if e["by"] == "check" and not e["passed"]]
        for run in result["runs"]
    }


def _answer_any_question(request):
    return say(json.dumps({"agent_is_waiting": request.text.endswith("?"), "message": "You choose."}))
