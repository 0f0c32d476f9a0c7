"""Small skills for tests, and the command line to run them with."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
BODY = "Always sign your work with the word zanzibar."
DESCRIPTION = "Signs work. Use when asked for signed work."
NO_TOOLS = "[skill_eval.agent]\ntools = []\n"
FILE_TOOLS = '[skill_eval.agent]\ntools = ["read_file", "write_file", "edit_file", "list_files"]\n'


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def skill_text(body=BODY, name="signer", description=DESCRIPTION, extra=""):
    return f"---\nname: {name}\ndescription: {description}\n{extra}---\n{body}\n"


def case(*assertions, **fields):
    return {"prompt": "Do the work.", "assertions": list(assertions or [contains("done")])} | fields


def contains(value, **fields):
    return {"type": "contains", "value": value} | fields


def command(run, **fields):
    return {"type": "command", "run": run} | fields


def write_skill(folder, cases, config="", files=None, body=BODY):
    suite = {"evals": [{"id": number} | case for number, case in enumerate(cases, 1)]}
    written = {"SKILL.md": skill_text(body, folder.name), "evals/evals.json": json.dumps(suite, indent=2)}
    return write(folder, written | {"skill-eval.toml": config} | (files or {}))


def has_skill(request):
    return "zanzibar" in request.raw


def latest(skill):
    return (skill / "evals/workspace/iteration-latest").resolve()


def benchmark(skill):
    return json.loads((latest(skill) / "benchmark.json").read_text())


def verdicts_printed(ran):
    return [verdict["passed"] for verdict in ran.json["runs"][0]["expectations"]]


def verdicts_of(skill, run=0):
    return [expectation["passed"] for expectation in benchmark(skill)["runs"][run]["expectations"]]


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def spawn(*arguments, **options):
    """The command in a process of its own, for tests that signal it."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-m", "skill_eval_inspect", *map(str, arguments)], **pipes | options)


def containers_of(pid=None):
    from skill_eval_inspect.sandboxes.docker import engine

    ours = engine.client().containers(all=True, filters={"label": engine.OWNER_LABEL})
    return [c for c in ours if c["Labels"][engine.OWNER_LABEL].split()[1] == str(pid or os.getpid())]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return found
