"""Manifests and records of invented scores, held in memory."""

from pathlib import Path

from skill_eval_inspect.records.gates import Gates
from skill_eval_inspect.records.manifest import Manifest, Metadata, PlannedCase
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.records.verdicts import Grading, Verdict
from skill_eval_inspect.results.advice import Advice
from skill_eval_inspect.results.aggregate import aggregate


def invent(*cases, baseline="without_skill", gates=None, recorded=None, planned=None, runs=None, **metadata):
    """A case is a string of runs for each arm, such as "PF PP".

    A run has a letter for each assertion (P passed, F failed, ? undecided), or is E for an error or - if not run.
    `planned` gives more fields of cases, by id, and `runs` more fields of every run.
    """
    arms = ("with_skill", baseline)[: len(cases[0])]
    described = {"skill_name": "demo", "iteration": 7, "arms": arms} | metadata
    manifest = Manifest(
        metadata=Metadata(runs_per_configuration=len(cases[0][0].split()), **described),
        cases=[
            PlannedCase(id=n, slug=f"eval-{n}", key=f"key-{n}", **{"assertions": ["a"]} | (planned or {}).get(n, {}))
            for n in range(1, len(cases) + 1)
        ],
        gates=Gates(**gates or {}),
        recorded=recorded,
    )
    records = [
        RunRecord(case_id=n, arm=arm, epoch=epoch, **_outcome(marks) | (runs or {}))
        for n, case in enumerate(cases, 1)
        for arm, of_arm in zip(arms, case, strict=True)
        for epoch, marks in enumerate(of_arm.split(), 1)
        if marks != "-"
    ]
    return manifest, records


def benchmark(*cases, **options):
    return aggregate(*invent(*cases, **options), advice=Advice(Path("results"), 7, "my skills/demo"))


def as_marks(scores, assertions=5):
    """Cases for `invent`, from pass rates by arm, case and epoch."""
    return [
        [" ".join(("P" * round(rate * assertions)).ljust(assertions, "F") for rate in rates) for rates in arms]
        for arms in zip(*scores, strict=True)
    ]


def found(result):
    return {finding.kind: finding.message for finding in result.findings}


def _outcome(marks):
    if marks == "E":
        return {"error": "Lost."}
    passed = {"P": True, "F": False, "?": None}
    verdicts = [Verdict(text=f"claim {n}", passed=passed[mark]) for n, mark in enumerate(marks, 1)]
    return {"grading": Grading(expectations=verdicts), "usage": {"agent": Usage(calls=1)}}
