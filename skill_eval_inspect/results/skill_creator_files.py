"""The folders and files of an iteration that Anthropic's skill-creator wrote."""

import re
from pathlib import Path
from typing import TypeVar

from pydantic import AliasChoices, Field

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.ids import OLD_SKILL, WITH_SKILL, WITHOUT_SKILL, ArmName, CaseId
from skill_eval_inspect.records.loading import read_model
from skill_eval_inspect.text.counting import listing

_UNDER_TEST = (WITH_SKILL, "new_skill")
_BASELINES = (WITHOUT_SKILL, OLD_SKILL, "baseline", "no_skill", "control")
_File = TypeVar("_File", bound=Frozen)


class TimingFile(Frozen):
    total_tokens: int | None = None
    total_duration_seconds: float | None = None
    duration_ms: float | None = None
    tool_uses: int = 0


class _Assertion(Frozen):
    text: str
    passed: bool | None
    evidence: str | None = None


class _Metrics(Frozen):
    total_tool_calls: int | None = None
    errors_encountered: int | None = None


class GradingFile(Frozen):
    expectations: tuple[_Assertion, ...] = Field(validation_alias=AliasChoices("expectations", "assertion_results"))
    timing: TimingFile | None = None
    execution_metrics: _Metrics | None = None
    user_notes_summary: object = None

    @property
    def notes(self) -> list[str]:
        groups = self.user_notes_summary.values() if isinstance(self.user_notes_summary, dict) else ()
        return [str(note) for notes in groups if isinstance(notes, list) for note in notes]


class CaseFile(Frozen):
    eval_id: CaseId | None = None
    eval_name: str | None = None
    prompt: str = ""


class _Described(Frozen):
    skill_name: str | None = None
    skill_path: str | None = None
    executor_model: str | None = None
    analyzer_model: str | None = None
    timestamp: str | None = None


class BenchmarkFile(Frozen):
    metadata: _Described = _Described()
    notes: tuple[object, ...] = ()


def read_if_sound(model: type[_File], path: Path, problems: list[str]) -> _File | None:
    """None if the file is absent, or malformed, which is then added to the `problems`."""
    try:
        return read_model(model, path) if path.is_file() else None
    except InputError as error:
        problems.append(str(error))
        return None


def arms_by_case(folder: Path) -> dict[Path, list[str]]:
    """Each case's folder, with the names of the arms in it. The cases may be in a folder called `runs`."""
    cases = _folders_in(folder / "runs" if (folder / "runs").is_dir() else folder)
    return {case: arms for case in cases if (arms := _arms_in(case))}


def run_folders(arm: Path) -> list[Path]:
    """An arm with a single run may have no folder for it."""
    return [run for run in _folders_in(arm) if run.name.startswith("run-")] or ([arm] if arm.is_dir() else [])


def choose_arms(folder: Path, names: list[str]) -> dict[ArmName, str]:
    """Our name for the arm under test, then for its baseline if there is one, each with the name of its folders."""
    unknown = [name for name in names if name not in (*_UNDER_TEST, *_BASELINES, "delta")]
    treated = next((name for name in _UNDER_TEST if name in names), None)
    if treated is None and len(unknown) == 1:
        treated = unknown.pop()
    if treated is None and len(names) == 1 and names[0] in _BASELINES:
        return {names[0]: names[0]}
    if treated is None:
        raise InputError(
            f"{folder} has the arms {listing(names)}, and their names do not say which is under test. "
            f"Rename that one's folders to {WITH_SKILL}."
        )
    baseline = next((name for name in _BASELINES if name in names), unknown[0] if len(unknown) == 1 else None)
    arms = {WITH_SKILL if treated in _UNDER_TEST else treated: treated}
    return arms | {baseline: baseline} if baseline else arms


def _arms_in(case: Path) -> list[str]:
    """A folder that has only `outputs` is an arm if it lies beside one that surely is."""

    def has(arm: Path, *names: str) -> bool:
        return any((run / name).exists() for run in run_folders(arm) for name in names)

    known, folders = (*_UNDER_TEST, WITHOUT_SKILL, OLD_SKILL), _folders_in(case)
    sure = [arm for arm in folders if arm.name in known or has(arm, "grading.json", "timing.json")]
    return [arm.name for arm in folders if arm in sure or (sure and has(arm, "outputs"))]


def _folders_in(folder: Path) -> list[Path]:
    """In natural order, so that run-10 follows run-9."""
    found = (path for path in folder.glob("[!.]*") if path.is_dir())
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.name))
