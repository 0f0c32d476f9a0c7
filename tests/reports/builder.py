"""Builds iterations and trigger results of invented figures, with no model and no sandbox."""

import io
import json
from dataclasses import dataclass, field

from PIL import Image

from skill_eval_inspect.records.gates import Gates
from skill_eval_inspect.records.manifest import Manifest, Metadata, PlannedCase
from skill_eval_inspect.records.renderings import Picture, Rendering
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.records.snapshot import TREE, File, FinishedRun, Snapshot
from skill_eval_inspect.records.steps import Step
from skill_eval_inspect.records.triggers import (
    Candidate,
    Confirmation,
    QueryResult,
    Round,
    Scores,
    TriggerResult,
    TuneResult,
)
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.records.verdicts import Grading, Verdict

HOSTILE = (
    '</script><script>window.hacked=1</script><img src=x onerror="window.hacked=1"> <!-- | `tick` **bold** '
    "@octocat #12 [link](https://example.invalid) ]]> &amp; \x00\x1b[31m \u202e end"
)


@dataclass
class Run:
    marks: str = ""
    """A letter for each assertion: P passed, F failed, ? undecided."""
    error: str | None = None
    answer: str = "Done."
    evidence: str | None = None
    fixtures: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    """What the agent wrote; None deletes a fixture."""
    steps: list = field(default_factory=list)
    pictures: dict = field(default_factory=dict)
    """By path, the PNG of each label."""
    documents: dict = field(default_factory=dict)
    cites: dict = field(default_factory=dict)
    """The `step` and `file` of every verdict."""
    prompt: str = ""
    shown: str | None = None
    """What the grader was shown."""
    refused: bool = False


def call(command, output="", **fields):
    return Step(kind="call", tool="bash", input=json.dumps({"command": command}), output=output, **fields)


def png(width=40, height=30):
    stream = io.BytesIO()
    Image.new("RGB", (width, height), "teal").save(stream, "PNG")
    return stream.getvalue()


def build(
    iteration,
    cases,
    *,
    baseline="without_skill",
    assertions=None,
    gates=None,
    stopped=None,
    excluded=(),
    prefer=False,
    **metadata,
):
    """`cases` maps a name to its runs in one or two arms: lists of `Run`, of marks, or of None for one not run."""
    arms = ("with_skill", baseline)[: len(next(iter(cases.values())))]
    planned = [
        PlannedCase(
            id=n,
            name=name,
            slug=f"eval-{n}",
            prompt=f"Please do {name}.",
            excluded="Add a `baseline_prompt`." if name in excluded else None,
        )
        for n, name in enumerate(cases, 1)
    ]
    described = {
        "skill_name": "demo",
        "executor_model": "mock/large",
        "timestamp": f"2026-03-{(iteration.number or 1) % 28 + 1:02}T10:00:00Z",
        "runs_per_configuration": max(len(runs) for by_arm in cases.values() for runs in by_arm),
        "iteration": iteration.number,
        "arms": arms,
    }
    iteration.write_manifest(
        Manifest(
            metadata=Metadata(**described | metadata),
            cases=planned,
            gates=gates or Gates(),
            stopped=stopped,
            prefer=prefer,
        )
    )
    for case, by_arm in zip(planned, cases.values(), strict=True):
        for arm, runs in zip(arms, by_arm, strict=True):
            for epoch, run in enumerate(runs, 1):
                if run is not None:
                    _add(iteration, case, arm, epoch, Run(run) if isinstance(run, str) else run, assertions)
    return iteration


def embedded(iteration):
    """The data that the iteration's page holds."""
    page = (iteration.folder / "report.html").read_text()
    return json.loads(page.partition('type="application/json">')[2].partition("</script>")[0])


def _add(iteration, case, arm, epoch, run, assertions):
    expectations = [
        Verdict(
            text=assertions[n] if assertions else f"assertion {n + 1}",
            passed={"P": True, "F": False, "?": None}[mark],
            evidence=run.evidence or f"evidence {n + 1} of {case.slug}/{arm}/run-{epoch}",
            **run.cites,
        )
        for n, mark in enumerate(run.marks)
    ]
    store, size = iteration.store, 2 if arm == "with_skill" else 1
    record = RunRecord(
        case_id=case.id,
        arm=arm,
        epoch=epoch,
        error=run.error,
        grading=Grading(expectations=expectations, shown=[store.add(run.shown.encode())] if run.shown else []),
        refused=run.refused,
        seconds=10.0 * size,
        usage={"agent": Usage.unknown(1, 1000 * size).model_copy(update={"cost_usd": 0.01 * size})},
    )
    start = iteration.store.add(TREE.dump_json(_stored(iteration, run.fixtures)))
    snapshot = Snapshot(
        answer=run.answer,
        start=start,
        changes=_stored(iteration, run.files),
        prompt=run.prompt,
        steps=run.steps,
        documents={path: store.add(text.encode()) for path, text in run.documents.items()},
        renderings={
            path: Rendering(pictures=[Picture(label=label, digest=store.add(image)) for label, image in images.items()])
            for path, images in run.pictures.items()
        },
    )
    iteration.add_run(case.slug, record, None if run.error else FinishedRun(snapshot, iteration.store), "response.md")


def _stored(iteration, files):
    contents = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
    return {path: None if c is None else File(iteration.store.add(c), len(c)) for path, c in contents.items()}


def _scores(rate):
    rates = dict.fromkeys(("sensitivity", "specificity", "balanced"), rate)
    interval = None if rate is None else (max(rate - 0.2, 0), min(rate + 0.2, 1))
    return Scores(**rates, **{f"{name}_ci95": interval for name in rates}, queries=4)


def _measured(description, fired, rate):
    """`fired` maps a prompt to how many of its three probes fired, or None if all crashed. "Not ..." should not."""
    queries = [
        QueryResult(
            prompt=prompt,
            should_trigger=not prompt.startswith("Not"),
            split=("tune", "holdout")[n % 2],
            fired=count or 0,
            probes=3,
            errors=3 if count is None else 0,
        )
        for n, (prompt, count) in enumerate(fired.items())
    ]
    return {"description": description, "queries": queries} | dict.fromkeys(
        ("overall", "tune", "holdout"), _scores(rate)
    )


_OUTCOME = {"skill_name": "demo", "model": "mock/small", "agent": "builtin", "timestamp": "2026-03-01", "epochs": 3}


def triggered(fired, rate=0.75, description="Writes release notes."):
    return TriggerResult(**_OUTCOME, **_measured(description, fired, rate), complete=rate is not None)


def tuned(rounds):
    """`rounds` maps each description, from the original to the winner, to what fired."""
    original, *_, winner = rounds
    return TuneResult(
        **_OUTCOME,
        complete=True,
        original=original,
        description=winner,
        improved=True,
        reason="The last round scored best on holdout, and fresh probes confirmed it.",
        confirmation=Confirmation(
            split="test", original=_scores(0.5), winner=_scores(0.9), p_value=0.02, optimistic=False
        ),
        rounds=[
            Round(number=n, candidates=[Candidate(**_measured(text, fired, 0.5 + n / 10))])
            for n, (text, fired) in enumerate(rounds.items())
        ],
    )
