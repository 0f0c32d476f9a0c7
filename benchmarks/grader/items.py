"""The benchmark's runs and their model-labelled items, and a way to play the runs through `skill-eval`."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

import yaml

from tests.support.skills import write
from tests.support.wire import Reply

FOLDER = Path(__file__).parent
RUNS = {file.stem: yaml.safe_load(file.read_text("utf-8")) for file in sorted(FOLDER.glob("runs/*.yaml"))}


class Item(NamedTuple):
    run: str
    assertion: str
    passes: bool
    evidence: str
    """Text of the record that decides the verdict."""


ITEMS = [Item(name, *item) for name, run in RUNS.items() for item in run["items"]]


def write_benchmark_skill(parent):
    """A skill whose suite has one case for each run, with the run's items as its assertions."""
    skill, cases = Path(shutil.copytree(FOLDER / "skill", parent / "upkeep")), []
    for name, run in RUNS.items():
        write(skill / "evals/files" / name, run.get("files", {}))
        case = {key: run[key] for key in ("prompt", "setup", "turns", "mocks") if key in run}
        files = [{"from": f"evals/files/{name}/{path}", "to": path} for path in run.get("files", {})]
        cases.append({"id": name, "files": files, "assertions": [item[0] for item in run["items"]]} | case)
    return write(skill, {"evals/evals.json": json.dumps({"evals": cases})})


def run_asked_in(request):
    return next(name for name, run in RUNS.items() if run["prompt"] in request.text)


def played_agent(request):
    """Gives each run's replies in turn. Its commands really run, so their results are real."""
    step = RUNS[run_asked_in(request)]["steps"][request.turn]
    tool = next((key for key in step if key != "say"), None)
    arguments = {"command": step[tool]} if tool == "bash" else step.get(tool, {})
    return Reply(step.get("say", ""), tool=tool, arguments=arguments)
