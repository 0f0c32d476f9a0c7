"""One run's folder, which is the record that every number is computed from.

run-<epoch>/
  grading.json, timing.json   under skill-creator's field names
  run.json                    the rest of the record
  snapshot.json, outputs/     what the run left
"""

import errno
import json
import shutil
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, ValidationError

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.scoring.grading import Grading
from skill_eval_inspect.scoring.snapshot import Remains, Snapshot
from skill_eval_inspect.suite.cases import CaseId

INTERRUPTED = "The command was interrupted."

M = TypeVar("M", bound=BaseModel)
Arm = Literal["with_skill", "without_skill", "old_skill"]
Status = Literal["graded", "error", "ungraded"]


class Usage(Frozen):
    """What some model calls used. An amount is None if any one call left it unknown."""

    calls: int = 0
    tokens: int | None = 0
    input_tokens: int | None = 0
    """Cached tokens included."""
    output_tokens: int | None = 0
    cache_read_tokens: int | None = 0
    cost_usd: float | None = 0
    cold_cost_usd: float | None = 0
    """The cost had the first call found nothing in the prompt cache."""
    warm_cost_usd: float | None = 0
    """The cost had the first call found all of its prompt there."""

    @classmethod
    def unknown(cls, calls: int = 0, tokens: int | None = None) -> Self:
        return cls.model_validate(dict.fromkeys(cls.model_fields) | {"calls": calls, "tokens": tokens})

    def __add__(self, other: Self) -> Self:
        pairs = ((name, mine, getattr(other, name)) for name, mine in self)
        return self.model_validate({name: None if None in (a, b) else a + b for name, a, b in pairs})


class Obstacle(Frozen):
    """Something that the agent reached for and the sandbox did not have."""

    kind: Literal["command", "pip", "npm", "network"]
    name: str = ""


class RunRecord(Frozen):
    case_id: CaseId
    arm: Arm
    epoch: int
    error: str | None = None
    grading: Grading = Grading()
    seconds: float | None = None
    usage: dict[str, Usage] = {}
    """By role: `agent`, `grader`, `user`, and `retried` for attempts that a fault threw away."""
    tool_calls: int = 0
    tool_errors: int = 0
    skill_loaded: bool | None = None
    limit: str | None = None
    ended_on_question: bool = False
    obstacles: tuple[Obstacle, ...] = ()
    key: str | None = None
    """Hashes everything that shaped the run."""
    finished_at: float | None = None
    reused: bool = False
    log: str | None = None
    """The Inspect log that holds the transcript, by its name under `logs/`."""

    @property
    def status(self) -> Status:
        return "error" if self.error else "ungraded" if self.grading.pass_rate is None else "graded"

    @property
    def finished(self) -> bool:
        """Nothing is missing: it is graded, or has nothing to grade and ran for review."""
        return self.status == "graded" or (self.status == "ungraded" and not self.grading.counted)

    @property
    def agent(self) -> Usage:
        return self.usage.get("agent") or Usage.unknown()

    def write(self, folder: Path) -> None:
        """`run.json` goes last and holds the verdicts too, so a reader never mixes two gradings."""
        if self.grading.expectations:
            _write_json(folder / "grading.json", self._grading_document())
        milliseconds = None if self.seconds is None else round(self.seconds * 1000)
        timing = {"total_tokens": self.agent.tokens, "duration_ms": milliseconds}
        _write_json(
            folder / "timing.json", timing | {"total_duration_seconds": self.seconds, "tool_uses": self.tool_calls}
        )
        write_atomically(folder / "run.json", self.model_dump_json(indent=2))

    def _grading_document(self) -> dict[str, Any]:
        passed, failed = self.grading.count(passed=True), self.grading.count(passed=False)
        summary = {"passed": passed, "failed": failed, "total": len(self.grading.counted)}
        return self.grading.model_dump(include={"expectations", "unseen"}) | {
            "summary": summary | {"pass_rate": self.grading.pass_rate},
            "execution_metrics": {"total_tool_calls": self.tool_calls, "errors_encountered": self.tool_errors},
        }

    @classmethod
    def read(cls, folder: Path) -> Self:
        return read_model(cls, folder / "run.json")


def read_model(model: type[M], path: Path) -> M:
    try:
        return model.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeError, ValidationError) as error:
        first = error.errors()[0] if isinstance(error, ValidationError) else None
        reason = f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip() if first else error
        raise InputError(f"{path} cannot be read: {reason}") from error


def read_snapshot(folder: Path) -> Snapshot:
    return read_model(Snapshot, folder / "snapshot.json")


def write_outputs(folder: Path, run: Remains, answer_name: str) -> None:
    """Writes the snapshot, and under `outputs/` the answer and each file that the agent created or changed."""
    (folder / "snapshot.json").write_text(run.snapshot.model_dump_json(), encoding="utf-8")
    outputs = folder / "outputs"
    outputs.mkdir()
    for path, file in run.snapshot.changes.items():
        if file and file.digest and (outputs / path).resolve().is_relative_to(outputs.resolve()):
            try:
                (outputs / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(run.store.path(file.digest), outputs / path)
                (outputs / path).chmod(0o755 if file.executable else 0o644)
            except OSError as error:
                # A name that this machine cannot hold loses only this copy: the store has the content.
                if error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise
    taken = (outputs / answer_name).exists()
    ((folder if taken else outputs) / answer_name).write_text(run.answer, encoding="utf-8", errors="replace")


def _write_json(path: Path, document: dict[str, Any]) -> None:
    write_atomically(path, json.dumps(document, indent=2))
