"""One run's folder, which is the record that every number is computed from.

run-<epoch>/
  grading.json, timing.json   under skill-creator's field names
  run.json                    the rest of the record
  snapshot.json, outputs/     what the run left
"""

import json
from pathlib import Path
from typing import Any, Literal, Self

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.ids import ArmName, CaseId
from skill_eval_inspect.records.loading import read_model
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.records.verdicts import Grading

INTERRUPTED = "The command was interrupted."

Status = Literal["graded", "error", "ungraded"]


class Obstacle(Frozen):
    """Something that the agent reached for and the sandbox did not have."""

    kind: Literal["command", "pip", "npm", "network", "host", "plugin"]
    name: str = ""


class RunRecord(Frozen):
    case_id: CaseId
    arm: ArmName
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
    killed_commands: tuple[str, ...] = ()
    """The commands that were killed at `limits.command_seconds`."""
    wrote_outside: tuple[str, ...] = ()
    """Files that the agent wrote outside the workspace, where no check or grader looks."""
    refused: bool = False
    """The agent's model refused the task."""
    key: str | None = None
    """Hashes everything that shaped the run."""
    finished_at: float | None = None
    reused: bool = False
    notes: tuple[str, ...] = ()
    """Those that came with an imported run."""
    outputs: str | None = None
    """The folder, within the iteration, that holds an imported run's own outputs."""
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


def _write_json(path: Path, document: dict[str, Any]) -> None:
    write_atomically(path, json.dumps(document, indent=2))
