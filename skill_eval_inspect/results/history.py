"""Each iteration's `summary.json`, which can be read without unpacking an archive, and the trend across them."""

from pathlib import Path
from typing import NamedTuple, Self

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.log import log
from skill_eval_inspect.records.benchmark import Benchmark, Lift
from skill_eval_inspect.records.ids import ArmName
from skill_eval_inspect.records.loading import read_model
from skill_eval_inspect.records.manifest import SCHEMA_VERSION
from skill_eval_inspect.results.workspace import ARCHIVE, ResultsFolder

SUMMARY = "summary.json"
TREND_LENGTH = 30


class Notable(Frozen):
    """A case that got worse, and is left unpacked in its archive."""

    slug: str
    failures: str
    """A hash of what failed."""
    same_as: int | None = None
    """The earlier iteration that holds these failures, where this one has only a pointer."""


class Summary(Frozen):
    """An iteration's main figures. Only the number is set if its records cannot be read."""

    schema_version: int = SCHEMA_VERSION
    iteration: int
    timestamp: str | None = None
    model: str | None = None
    grader_model: str | None = None
    agent: str | None = None
    delivery: str | None = None
    effort: str | None = None
    skill_hash: str | None = None
    baseline_hash: str | None = None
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
        metadata, baseline = benchmark.metadata, benchmark.baseline
        return cls(
            iteration=number,
            timestamp=metadata.timestamp,
            model=metadata.executor_model,
            grader_model=metadata.analyzer_model,
            agent=metadata.agent,
            delivery=metadata.delivery,
            effort=metadata.effort,
            skill_hash=metadata.skill_hash,
            baseline_hash=metadata.baseline_hash,
            suite_hash=metadata.suite_hash,
            cases=len(benchmark.cases),
            complete=benchmark.complete,
            pass_rate=benchmark.pass_rate,
            baseline=baseline,
            baseline_pass_rate=benchmark.run_summary[baseline].pass_rate.mean if baseline else None,
            lift=benchmark.lift,
            cost_per_run_usd=benchmark.run_summary[metadata.treated].cost_usd.mean,
        )

    def changes_since(self, earlier: Self) -> list[str]:
        """The settings, apart from the skill itself, in which the two iterations differ."""
        pairs = {
            "model": (earlier.model, self.model),
            "grader": (earlier.grader_model, self.grader_model),
            "agent": (earlier.agent, self.agent),
            "delivery": (earlier.delivery, self.delivery),
            "suite": ((earlier.suite_hash, earlier.cases), (self.suite_hash, self.cases)),
            "effort": (earlier.effort or "default", self.effort or "default"),
            "baseline": (earlier.baseline, self.baseline),
            "old skill": (earlier.baseline_hash, self.baseline_hash),
        }
        return [what for what, (then, now) in pairs.items() if then and now and then != now]

    def write(self, folder: Path) -> None:
        write_atomically(folder / SUMMARY, self.model_dump_json(indent=2))


class TrendPoint(NamedTuple):
    summary: Summary
    joins: int | None
    """The earlier iteration that the line comes from."""
    changes: list[str]
    """Where no line comes from one: what differs from the earlier iteration that is most like it."""


def archived_folder(workspace: ResultsFolder, number: int) -> Path:
    return workspace.folder / ARCHIVE / workspace.at(number).folder.name


def visible_folder(workspace: ResultsFolder, number: int) -> Path:
    """Where the iteration's reports and feedback are, whether it is live or archived."""
    live = workspace.at(number).folder
    return live if live.is_dir() else archived_folder(workspace, number)


def read_summary(folder: Path) -> Summary | None:
    """The folder's summary, or None if it is missing, damaged or another tool's."""
    try:
        summary = read_model(Summary, folder / SUMMARY)
    except InputError as error:
        log.debug("no summary", error=str(error))
        return None
    return summary if "schema_version" in summary.model_fields_set else None


def earlier_numbers(workspace: ResultsFolder, number: int) -> list[int]:
    return [other for other in workspace.numbers() if other < number]


def trend_points(workspace: ResultsFolder, latest: Summary) -> list[TrendPoint]:
    """The iterations up to this one, oldest first, each joined to the latest earlier one that is like it."""
    numbers = earlier_numbers(workspace, latest.iteration)[1 - TREND_LENGTH :]
    points: list[TrendPoint] = []
    for summary in [*filter(None, (read_summary(visible_folder(workspace, n)) for n in numbers)), latest]:
        earlier = [point.summary for point in reversed(points) if point.summary.pass_rate is not None]
        # Of those that differ least, min() takes the first, which is the latest.
        nearest = min(earlier, key=lambda other: len(summary.changes_since(other)), default=None)
        changes = summary.changes_since(nearest) if nearest else []
        points.append(TrendPoint(summary, nearest.iteration if nearest and not changes else None, changes))
    return points
