"""Findings about what got in the agent's way, so that a run's score may say little about the skill."""

import shlex
from collections import Counter

from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.records.ids import WITHOUT_SKILL
from skill_eval_inspect.results.findings.phrases import (
    Found,
    Message,
    SuggestedCommand,
    about,
    commonest_first,
    grouped,
)
from skill_eval_inspect.results.naming import in_arm
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.quoting import quoted

_LIMIT_SETTINGS = {"disk": "sandbox.disk", "context": None, "output": None}
"""For the limits that are not set by `limits.<name>`."""
_LACKING = {
    "command": "a missing command ({}). Add its package to sandbox.packages.apt, or mock it.",
    "pip": "a missing Python module ({}). Add its package to sandbox.packages.pip.",
    "npm": "a missing Node module ({}). Add it to sandbox.packages.npm.",
    "network": "the closed network. Mock the command, or pass --allow-host with each host that it needs.",
}


def refusals(benchmark: Benchmark) -> Found:
    if runs := [run for run in benchmark.runs if run.refused]:
        by_arm = Counter(run.configuration for run in runs)
        where = ", ".join(f"{count} {in_arm(benchmark.metadata, arm)}" for arm, count in by_arm.items())
        yield about(runs, f"ended with the model refusing the task: {where}. Reword the prompt or the skill.")


def not_honoured(benchmark: Benchmark) -> Found:
    if ignored := benchmark.metadata.not_honoured:
        yield Message(
            f"The {benchmark.metadata.agent} agent does not honour part of what the skill declares: "
            f"{listing(ignored, 10)}. To test that too, pass --agent claude-code.",
        )


def skill_never_loaded(benchmark: Benchmark) -> Found:
    if runs := [run for run in benchmark.runs if run.configuration != WITHOUT_SKILL and run.skill_loaded is False]:
        tune = SuggestedCommand("To improve its description", lambda advice: advice.starting("tune"))
        yield about(runs, "never loaded the skill, so its text was not tested.", tune)


def limits_hit(benchmark: Benchmark) -> Found:
    for limit, runs in grouped(benchmark.runs, lambda run: [run.limit]):
        setting = _LIMIT_SETTINGS.get(limit, f"limits.{limit}")
        fix = f" Raise {setting} if the work needs more." if setting else ""
        yield about(runs, f"hit the {limit} limit, and the unfinished work was graded.{fix}")


def killed_commands(benchmark: Benchmark) -> Found:
    if runs := [run for run in benchmark.runs if run.killed_commands]:
        named = listing((quoted(line, 60) for line in commonest_first(c for r in runs for c in r.killed_commands)), 3)
        yield about(runs, f"had a command killed for taking too long: {named}. Raise limits.command_seconds.")


def unanswered_questions(benchmark: Benchmark) -> Found:
    if runs := [run for run in benchmark.runs if run.ended_on_question]:
        yield about(runs, "ended on an unanswered question. Answer it in the prompt, or add `turns` or `user`.")


def wrote_outside(benchmark: Benchmark) -> Found:
    if runs := [run for run in benchmark.runs if run.wrote_outside]:
        named = listing((quoted(path, 80) for path in commonest_first(p for r in runs for p in r.wrote_outside)), 3)
        yield about(
            runs,
            f"wrote files outside the workspace, where neither checks nor the grader look: {named}. "
            "Have the prompt or the skill ask for them in the current folder.",
        )


def hobbled_agent(benchmark: Benchmark) -> Found:
    """The sandbox lacked a command, a module or the network."""
    for kind, runs in grouped(benchmark.runs, lambda run: (o.kind for o in run.obstacles if o.kind in _LACKING)):
        names = commonest_first(obstacle.name for run in runs for obstacle in run.obstacles if obstacle.kind == kind)
        yield about(runs, "ran into " + _LACKING[kind].format(listing(names)))


def plugin_faults(benchmark: Benchmark) -> Found:
    for fault, runs in grouped(benchmark.runs, lambda run: (o.name for o in run.obstacles if o.kind == "plugin")):
        yield about(
            runs,
            f"lacked part of the plugin: {fault}. If the sandbox is the cause, add packages, a mock or --allow-host.",
        )


def refused_hosts(benchmark: Benchmark) -> Found:
    if runs := [run for run in benchmark.runs if any(obstacle.kind == "host" for obstacle in run.obstacles)]:
        hosts = commonest_first(obstacle.name for run in runs for obstacle in run.obstacles if obstacle.kind == "host")
        flags = " ".join(f"--allow-host {shlex.quote(host)}" for host in hosts[:10])
        yield about(runs, f"tried to reach a host that is not allowed. If you trust it, add `{flags}`.")
