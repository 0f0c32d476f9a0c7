"""Times a command in a process of its own, against a scripted model."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from statistics import median


@dataclass
class Timing:
    seconds: float
    megabytes: float
    calls: int


def python(model, *arguments, cwd=None):
    environment = os.environ | model.environment() | {"OPENAI_API_KEY": "scripted"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    calls, start = model.calls, time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, cwd=cwd, env=environment, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read()[-3000:]}")
    return Timing(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), model.calls - calls)


def cli(model, *arguments):
    return python(model, "-m", "skill_eval_inspect", *arguments)


def api(model, verb, skill, options=""):
    return python(model, "-c", f"import skill_eval_inspect as s; s.{verb}({str(skill)!r}, s.Options({options}))")


def middle(times, measure):
    """The run with the median time."""
    timings = [measure() for _ in range(times)]
    return next(timing for timing in timings if timing.seconds == median(t.seconds for t in timings))
