"""Each workload takes a scripted model and an empty folder, and yields labelled timings."""

import json
import os
from pathlib import Path

from benchmarks.timing import api, cli, middle, python
from tests.support.scripted import bash, call, codex_shell, say, steps
from tests.support.skills import NO_TOOLS, case, contains, skill_text, write, write_skill

STOCK = Path(__file__).with_name("stock_inspect.py")
EVERYTHING = [{"from": "evals/files", "to": "."}]
COMMANDS = [f"mkdir -p notes && echo note {n} > notes/{n}.txt && ls notes" for n in range(6)]
CHECKS = [contains(f"note {n}", path=f"notes/{n}.txt") for n in (0, 5)]
SOURCES = {f"evals/files/src/part_{n}.py": f"PART = {n}\n" * 50 for n in range(20)}


def _standard(model, folder, cases=8, files=SOURCES, checks=CHECKS):
    """Each run gets 20 fixtures, makes 6 shell calls and is scored by two file checks."""
    model.agent = steps(*map(bash, COMMANDS))
    return write_skill(folder, [case(*checks, prompt=f"Job {n}.", files=EVERYTHING) for n in range(cases)], files=files)


def startup(model, folder):
    skill = _standard(model, folder)
    yield "`--help`", middle(7, lambda: cli(model, "--help"))
    yield "`lint`", middle(7, lambda: cli(model, "lint", skill))
    fresh = (write(folder / f"new-{n}", {"SKILL.md": skill_text(name=f"new-{n}")}) for n in range(7))
    yield "`init`", middle(7, lambda: cli(model, "init", next(fresh)))
    yield "`validate --dry-run`", middle(3, lambda: cli(model, "validate", skill, "--dry-run"))


def one_case(model, folder):
    yield "Bare Inspect, one sample, no sandbox", middle(5, lambda: python(model, STOCK, "bare", cwd=folder))
    skill = _standard(model, folder, cases=1)
    yield "`iterate`, one case", middle(5, lambda: cli(model, "iterate", skill))
    yield "`run_suite`, one case", middle(3, lambda: api(model, "run_suite", skill, "baseline=False, epochs=1"))


def standard(model, folder):
    skill = _standard(model, folder)
    yield "`validate`, 48 runs", middle(3, lambda: cli(model, "validate", skill, "--fresh"))
    yield "`run_suite`, 48 runs", api(model, "run_suite", skill, "fresh=True")
    yield "`validate`, baseline reused", cli(model, "validate", skill)
    yield "`grade`, 48 runs", cli(model, "grade", skill)
    yield "`report`, 48 runs", cli(model, "report", skill)
    yield "`show`, 48 runs", cli(model, "show", skill)
    yield "`audit --no-model`, 8 cases", cli(model, "audit", skill, "--no-model")
    model.latency = 2
    yield "`validate`, 48 runs, 2 s a call", cli(model, "validate", skill, "--fresh")


def stock(model, folder):
    yield "Stock Inspect, 48 runs", python(model, STOCK, "stock", _standard(model, folder) / "evals/files", cwd=folder)


def many_runs(model, folder):
    yield "`validate`, 480 runs", cli(model, "validate", _standard(model, folder, cases=80))


def many_cases(model, folder):
    skill = write_skill(folder, [case("It says `done`", prompt=f"Job {n}.") for n in range(200)], NO_TOOLS)
    yield "`run`, 200 graded cases, no tools", cli(model, "run", skill)


def large_fixtures(model, folder):
    files = {f"evals/files/{n // 100}/{n}.txt": f"File {n}.\n" * 40 for n in range(5000)}
    yield "`validate`, 6 runs, 5,000 fixtures", cli(model, "validate", _standard(model, folder / "many", 1, files))
    skill = _standard(model, folder / "huge", 1)
    with (skill / "evals/files/huge.bin").open("wb") as huge:
        huge.writelines(os.urandom(1_000_000) for _ in range(500))
    yield "`validate`, 6 runs, a 500 MB fixture", cli(model, "validate", skill)
    model.agent = steps(bash("echo more >> huge.bin"))
    yield "`iterate`, 1 run that changes it", cli(model, "iterate", skill)


def long_runs(model, folder):
    skill = write_skill(folder, [case("It says `done`")])
    model.agent = steps(*[bash("seq 1000000")] * 6)
    yield "`validate`, 6 runs, 7 MB from each of 6 commands", cli(model, "validate", skill)
    model.agent = steps(*[bash("seq 500")] * 55)
    yield "`validate`, 6 runs of 56 turns", cli(model, "validate", skill, "--fresh")


def triggering(model, folder):
    queries = [{"query": f"{'Sign' if n % 2 else 'Sing'} item {n}.", "should_trigger": n % 2 == 1} for n in range(20)]
    skill = write_skill(folder, [case()], files={"evals/trigger-eval.json": json.dumps(queries)})
    load = call("skill", name=folder.name)
    model.agent = lambda request: load if "Sign" in request.text and "Better" in request.system else say("No.")
    model.proposer = lambda _: say(json.dumps({"descriptions": ["Better.", "Worse.", "Other.", "Another."]}))
    yield "`trigger`, 60 probes", cli(model, "trigger", skill)
    yield "`tune`, 20 queries, one round", cli(model, "tune", skill)
    model.latency = 2
    yield "`trigger`, 60 probes, 2 s a call", cli(model, "trigger", skill)


def side_by_side(model, folder):
    """Work that should take little longer than one of its parts, because the parts wait for the model together."""
    for n in range(6):
        skill = _standard(model, folder / f"skill-{n}", cases=1)
    model.latency, models = 2, ("claude-sonnet-5-6", "claude-haiku-5-5", "claude-haiku-4-5")
    yield "`iterate`, one skill of one case, 2 s a call", cli(model, "iterate", skill)
    yield "`iterate`, six such skills", cli(model, "iterate", folder)
    yield "`validate`, one skill of one case, 2 s a call", cli(model, "validate", skill, "--fresh")
    yield "`validate`, six such skills", cli(model, "validate", folder, "--fresh")
    yield (
        "`compare`, that skill on three models",
        cli(model, "compare", skill, "--fresh", *(f"--model={m}" for m in models)),
    )


def deciding(model, folder):
    skill = _standard(model, folder, cases=5)
    yield "`validate --epochs auto`, 5 cases", cli(model, "validate", skill, "--epochs", "auto")
    model.chooser = lambda _: say('{"reason": "Scripted.", "choice": "neither"}')
    yield "`grade --prefer`, the same runs", cli(model, "grade", skill, "--prefer")


def real_agents(model, folder):
    """Downloads the agents on first use, so it runs only when named."""
    shells = {"claude-code": (lambda c: call("Bash", command=c), "anthropic"), "codex": (codex_shell, "openai")}
    for agent, (shell, provider) in shells.items():
        skill, flags = _standard(model, folder / agent), ("--agent", agent, "--provider", provider)
        for commands in ([], COMMANDS):
            model.agent = steps(*map(shell, commands))
            yield f"{agent}, 1 run, {len(commands)} commands", cli(model, "iterate", skill, "--case", 1, *flags)
        if agent == "claude-code":
            yield f"{agent}, 48 runs", cli(model, "validate", skill, *flags)
            model.latency = 2
            yield f"{agent}, 48 runs, 2 s a call", cli(model, "validate", skill, "--fresh", *flags)
            model.latency = 0


DEFAULT = [
    startup,
    one_case,
    standard,
    many_runs,
    many_cases,
    large_fixtures,
    long_runs,
    triggering,
    side_by_side,
    deciding,
]
ALL = [*DEFAULT, real_agents, stock]
