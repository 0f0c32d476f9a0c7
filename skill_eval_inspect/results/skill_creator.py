"""Reads an iteration folder that Anthropic's skill-creator wrote."""

import re
from contextlib import suppress
from pathlib import Path

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.ids import ArmName, CaseId
from skill_eval_inspect.records.loading import read_model
from skill_eval_inspect.records.manifest import Manifest, Metadata, PlannedCase
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.records.verdicts import Expectation, Grading

_ARMS: dict[str, ArmName] = {
    "with_skill": "with_skill",
    "new_skill": "with_skill",
    "without_skill": "without_skill",
    "old_skill": "old_skill",
}


class _Timing(Frozen):
    total_tokens: int | None = None
    total_duration_seconds: float | None = None
    duration_ms: float | None = None
    tool_uses: int = 0


class _Grading(Frozen):
    expectations: tuple[Expectation, ...]
    timing: _Timing | None = None


class _Case(Frozen):
    eval_id: CaseId | None = None
    eval_name: str | None = None
    prompt: str = ""


class _Benchmark(Frozen):
    metadata: Metadata


def read_skill_creator(folder: Path) -> tuple[Manifest, list[RunRecord]]:
    cases: list[PlannedCase] = []
    records: list[RunRecord] = []
    for case_folder in sorted(folder.iterdir(), key=_naturally):
        if arms := [name for name in _ARMS if (case_folder / name).is_dir() and case_folder.name[0] != "."]:
            cases.append(case := _case(case_folder, {str(case.id) for case in cases}))
            for name in arms:
                runs = sorted((case_folder / name).glob("run-*"), key=_naturally) or [case_folder / name]
                records += [_run(run, case.id, _ARMS[name], epoch) for epoch, run in enumerate(runs, 1)]
    if not records:
        raise InputError(f"{folder} holds no runs. Give an iteration folder, a folder of Inspect logs, or a skill.")
    found = [arm for arm in dict.fromkeys(_ARMS.values()) if any(record.arm == arm for record in records)]
    if len(found) > 2:
        raise InputError(f"{folder} has both without_skill and old_skill runs; an iteration has one baseline.")
    metadata = Metadata(skill_name=folder.resolve().parent.name.removesuffix("-workspace"))
    with suppress(InputError):
        metadata = read_model(_Benchmark, folder / "benchmark.json").metadata
    counted = {"evals_run": tuple(case.id for case in cases), "runs_per_configuration": max(r.epoch for r in records)}
    metadata = metadata.model_copy(update=counted | {"arms": tuple(found)})
    return Manifest(metadata=metadata, cases=tuple(cases), foreign=True), records


def _case(folder: Path, taken: set[str]) -> PlannedCase:
    described = folder / "eval_metadata.json"
    case = read_model(_Case, described) if described.is_file() else _Case()
    numbered = re.fullmatch(r"eval-(\d+)(?:-(.+))?", folder.name)
    case_id = case.eval_id if case.eval_id is not None else int(numbered[1]) if numbered else folder.name
    name = case.eval_name or (numbered[2] if numbered else None)
    return PlannedCase(
        id=folder.name if str(case_id) in taken else case_id, name=name, slug=folder.name, prompt=case.prompt
    )


def _run(folder: Path, case_id: CaseId, arm: ArmName, epoch: int) -> RunRecord:
    if not (folder / "grading.json").is_file():
        return RunRecord(case_id=case_id, arm=arm, epoch=epoch, error="It has no grading.json.")
    grading = read_model(_Grading, folder / "grading.json")
    timed = folder / "timing.json"
    timing = read_model(_Timing, timed) if timed.is_file() else grading.timing or _Timing()
    seconds = timing.total_duration_seconds
    return RunRecord(
        case_id=case_id,
        arm=arm,
        epoch=epoch,
        grading=Grading(expectations=grading.expectations),
        seconds=timing.duration_ms / 1000 if seconds is None and timing.duration_ms is not None else seconds,
        usage={"agent": Usage.unknown(tokens=timing.total_tokens)},
        tool_calls=timing.tool_uses,
    )


def _naturally(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.name)
