"""What is known of each iteration without opening it: its `summary.json`, live or archived."""

from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Self

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.benchmark import Benchmark, Lift
from skill_eval_inspect.records.ids import ArmName
from skill_eval_inspect.records.loading import read_model
from skill_eval_inspect.records.manifest import SCHEMA_VERSION
from skill_eval_inspect.results.workspace import ARCHIVE, ResultsFolder

SUMMARY = "summary.json"
TREND_LENGTH = 30
JSON_MARK = '"schema_version"'
MARKDOWN_MARK = "<!-- skill-eval -->"
"""These two tell our files from another tool's of the same name."""


class Notable(Frozen):
    """A case that an archive shows unpacked."""

    slug: str
    failures: str
    """A hash of what failed."""
    same_as: int | None = None
    """The earlier iteration that holds these failures, where this one has only a pointer."""


class Summary(Frozen):
    """Only the number is known of an iteration whose records cannot be read."""

    schema_version: int = SCHEMA_VERSION
    iteration: int
    timestamp: str | None = None
    model: str | None = None
    grader_model: str | None = None
    agent: str | None = None
    delivery: str | None = None
    skill_hash: str | None = None
    suite_hash: str | None = None
    cases: int | None = None
    complete: bool = False
    pass_rate: float | None = None
    baseline: ArmName | None = None
    baseline_pass_rate: float | None = None
    lift: Lift | None = None
    cost_per_run_usd: float | None = None
    notable: tuple[Notable, ...] = ()

    @classmethod
    def of(cls, number: int, benchmark: Benchmark) -> Self:
        metadata, baseline, with_skill = benchmark.metadata, benchmark.baseline, benchmark.run_summary.with_skill
        return cls(
            iteration=number,
            timestamp=metadata.timestamp,
            model=metadata.executor_model,
            grader_model=metadata.analyzer_model,
            agent=metadata.agent,
            delivery=metadata.delivery,
            skill_hash=metadata.skill_hash,
            suite_hash=metadata.suite_hash,
            cases=len(benchmark.cases),
            complete=benchmark.complete,
            pass_rate=benchmark.pass_rate,
            baseline=baseline,
            baseline_pass_rate=benchmark.run_summary[baseline].pass_rate.mean if baseline else None,
            lift=benchmark.lift,
            cost_per_run_usd=with_skill.cost_usd.mean if with_skill else None,
        )

    def changes_since(self, earlier: Self) -> list[str]:
        """What, apart from the skill, makes the two hard to compare."""
        pairs = {
            "model": (earlier.model, self.model),
            "grader": (earlier.grader_model, self.grader_model),
            "agent": (earlier.agent, self.agent),
            "delivery": (earlier.delivery, self.delivery),
            "suite": ((earlier.suite_hash, earlier.cases), (self.suite_hash, self.cases)),
            "baseline": (earlier.baseline, self.baseline),
        }
        return [what for what, (then, now) in pairs.items() if then and now and then != now]

    def write(self, folder: Path) -> None:
        write_atomically(folder / SUMMARY, self.model_dump_json(indent=2))


def archived_folder(workspace: ResultsFolder, number: int) -> Path:
    return workspace.folder / ARCHIVE / workspace.at(number).folder.name


def visible_folder(workspace: ResultsFolder, number: int) -> Path:
    """Where the iteration's reports and feedback are, whether it is live or archived."""
    live = workspace.at(number).folder
    return live if live.is_dir() else archived_folder(workspace, number)


def read_summary(folder: Path) -> Summary | None:
    """None where it is missing, damaged or another tool's."""
    with suppress(InputError):
        summary = read_model(Summary, folder / SUMMARY)
        return summary if "schema_version" in summary.model_fields_set else None
    return None


def earlier_numbers(workspace: ResultsFolder, number: int) -> list[int]:
    return [other for other in workspace.numbers() if other < number]


def trend(workspace: ResultsFolder, latest: Summary) -> list[Summary]:
    """The iterations up to this one, oldest first."""
    numbers = earlier_numbers(workspace, latest.iteration)[1 - TREND_LENGTH :]
    return [*filter(None, (read_summary(visible_folder(workspace, number)) for number in numbers)), latest]


def keep_original(path: Path, mark: str) -> None:
    """Copies a file that lacks our mark to `<name>.original.<suffix>`, because ours is about to replace it."""
    if not path.is_file() or mark.encode() in (content := path.read_bytes()):
        return
    for attempt in count(1):
        copy = path.with_suffix(f".original{f'-{attempt}' * (attempt > 1)}{path.suffix}")
        if not copy.exists():
            write_atomically(copy, content)
        if copy.read_bytes() == content:
            return
