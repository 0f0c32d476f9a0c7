"""`validate --record`: the score that later iterations are held against."""

import tempfile
from datetime import date

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.authoring.stamping import stamp
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.plan.recorded import recorded_file
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.records.ids import OLD_SKILL
from skill_eval_inspect.records.manifest import Manifest, Recorded
from skill_eval_inspect.reports.performance import add_row, require_recordable
from skill_eval_inspect.results import statistics
from skill_eval_inspect.suite.cases import Suite
from skill_eval_inspect.text.counting import counted
from skill_eval_inspect.text.quoting import located


def check_recordable(config: Config, suite: Suite) -> None:
    """Refuses, before any money is spent, files that have no place for the record."""
    require_recordable(config.folder / "PERFORMANCE.md")
    try:
        # The suite and the file beside it are each replaced by a new file in this folder.
        tempfile.TemporaryFile(dir=recorded_file(suite).parent).close()
    except OSError as error:
        raise InputError(
            f"--record cannot write in {located(recorded_file(suite).parent)}: {error.strerror}."
        ) from error
    if recorded_file(suite).is_dir():
        raise InputError(f"--record writes {located(recorded_file(suite))}, which is a folder. Move that away.")
    if suite.source.is_file():
        _stamped(suite, date.today(), 0)


def record(benchmark: Benchmark, config: Config, suite: Suite) -> None:
    """A suite with a file for each case has no top level, so there the record is only kept beside it."""
    today, score = date.today(), benchmark.pass_rate or 0.0
    recorded = Recorded(
        score=score,
        recorded_on=today,
        setting=benchmark.metadata.setting,
        suite_hash=benchmark.metadata.suite_hash,
        pass_rates={case.key or "": case.arms[benchmark.metadata.treated].pass_rates for case in benchmark.cases},
    )
    write_atomically(recorded_file(suite), recorded.model_dump_json(indent=2) + "\n")
    if suite.source.is_file():
        write_atomically(suite.source, _stamped(suite, today, score))
    add_row(config.folder / "PERFORMANCE.md", benchmark, today)


def check_gates(manifest: Manifest) -> None:
    """Refuses a gate that this plan could never pass, or never fail."""
    metadata, gates, recorded = manifest.metadata, manifest.gates, manifest.recorded
    if gates.min_lift is not None and not manifest.baseline:
        raise InputError("min_lift needs a baseline. Use `validate`, or drop --no-baseline.")
    if not gates.no_regression:
        return
    epochs = metadata.max_epochs or metadata.runs_per_configuration
    cases = [case for case in manifest.cases if case.assertions and not case.blocked]
    if manifest.baseline == OLD_SKILL:
        sizes = [(epochs, epochs) for case in cases if not case.excluded]
    elif not (recorded and recorded.pass_rates):
        raise InputError("no_regression has nothing to compare with. Pass --against REF, or run `validate --record`.")
    elif recorded.setting != metadata.setting:
        raise InputError(
            f"no_regression cannot compare {metadata.setting} with the runs recorded for {recorded.setting}. "
            "Use the same, or pass --against REF."
        )
    else:
        sizes = [(epochs, len(rates)) for case in cases if (rates := recorded.pass_rates.get(case.key or ""))]
    if not statistics.can_conclude(sizes, metadata.max_epochs):
        raise InputError(
            f"no_regression could never fail: {counted(len(sizes), 'comparable case')} at {counted(epochs, 'epoch')} "
            "is too small to reach a verdict, however bad the change. Raise --epochs or add cases."
        )


def _stamped(suite: Suite, day: date, score: float) -> str:
    try:
        return stamp(suite.source.read_bytes().decode(), suite.source.suffix, day, score)
    except (InputError, UnicodeError) as error:
        raise InputError(f"{located(suite.source)}: {error}") from error
