"""`view`: opens Inspect's viewer on a copy of the logs that agrees with the report.

The logs are what happened when they were written. A reused baseline's log also holds an older skill's runs, a resumed
run is in two logs, and `grade` changes no log. So the viewer gets one log for each case, with exactly this iteration's
runs and their present scores.
"""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from zipfile import BadZipFile

import inspect_ai
from inspect_ai.log import EvalLog, EvalMetric, EvalResults, EvalSample, EvalScore, read_eval_log, write_eval_log
from inspect_ai.scorer import Score

from skill_eval_inspect.engine.inspect_folders import writable_inspect_folders
from skill_eval_inspect.engine.logs import SCORER
from skill_eval_inspect.engine.scorer import score_of
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.models.environment import command_environment
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.records.triggers import TriggerResult, TuneResult
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.results.locating import Location, read_probe_result
from skill_eval_inspect.text.quoting import located

Warn = Callable[[str], None]


def view(location: Location, port: int, warn: Warn) -> None:
    """Serves the transcripts until Ctrl-C."""
    with tempfile.TemporaryDirectory(prefix="skill-eval-") as copies, command_environment(), writable_inspect_folders():
        write_copies(location, Path(copies), warn)
        with suppress(KeyboardInterrupt):
            inspect_ai.view(copies, port=port)


def write_copies(location: Location, target: Path, warn: Warn) -> None:
    with location.opened() as iteration:
        if result := read_probe_result(iteration.folder):
            logs = _probe_logs(iteration.logs, result, warn)
        elif iteration.ours:
            logs = _case_logs(iteration, warn)
        else:
            logs = {path.stem: log for path in sorted(iteration.folder.rglob("*.eval")) if (log := _read(path, warn))}
    if not logs:
        raise InputError(f"{located(location.folder)} holds no Inspect log.")
    for name, log in logs.items():
        write_eval_log(log, target / f"{name}.eval")


def _case_logs(iteration: Iteration, warn: Warn) -> dict[str, EvalLog]:
    manifest, records = iteration.read()
    logs = {}
    for case in manifest.cases:
        by_log: dict[str, dict[tuple[str, int], RunRecord]] = defaultdict(dict)
        # The last log gives the header, so this iteration's own come last.
        for record in sorted((r for r in records if r.case_id == case.id), key=lambda record: not record.reused):
            if record.log and ".." not in Path(record.log).parts:
                by_log[record.log.lstrip("/")][record.arm, record.epoch] = record
        samples, header = [], None
        rates: dict[str, list[float]] = {arm: [] for arm in manifest.metadata.arms}
        for name, wanted in by_log.items():
            log = _read(iteration.logs / name if (iteration.logs / name).exists() else iteration.folder / name, warn)
            header = log or header
            for sample in (log and log.samples) or ():
                if run := wanted.pop((sample.metadata.get("arm", ""), sample.epoch), None):
                    samples.append(_scored(sample, {} if run.error else {SCORER: score_of(run.grading, {})}))
                    rates[run.arm] += [] if run.grading.pass_rate is None else [run.grading.pass_rate]
        if header:
            header.eval.task = header.eval.task_display_name = case.slug
            header.eval.config.epochs = manifest.metadata.runs_per_configuration
            logs[case.slug] = _holding(header, samples, SCORER, rates)
    return logs


def _probe_logs(folder: Path, result: TriggerResult | TuneResult, warn: Warn) -> dict[str, EvalLog]:
    """Older logs score a probe by whether it fired, which marks a right silence as a failure."""
    logs = {path.stem: log for path in sorted(folder.rglob("*.eval")) if (log := _read(path, warn))}
    measured = [result] if isinstance(result, TriggerResult) else [c for r in result.rounds for c in r.candidates]
    expected = {query.prompt: query.should_trigger for measurement in measured for query in measurement.queries}
    for log in logs.values():
        samples = log.samples or []
        if not any("fired" in (sample.scores or {}) for sample in samples):
            continue
        rates: dict[str, list[float]] = {"should_fire": [], "should_stay_silent": []}
        for sample in samples:
            fired = (sample.scores or {}).get("fired")
            should = expected.get(str(sample.input))
            scores = {}
            if fired and should is not None:
                right = bool(fired.value) == should
                rates["should_fire" if should else "should_stay_silent"].append(right)
                scores["correct"] = Score(value=int(right), answer="fired" if fired.value else "silent")
            _scored(sample, scores)
        _holding(log, samples, "correct", rates)
    return logs


def _read(path: Path, warn: Warn) -> EvalLog | None:
    try:
        return read_eval_log(path)
    except (OSError, ValueError, KeyError, BadZipFile) as error:
        warn(f"{located(path)} cannot be read, so its runs are not shown: {error}")
        return None


def _scored(sample: EvalSample, scores: dict[str, Score]) -> EvalSample:
    sample.scores = scores
    sample.events = [event for event in sample.events if event.event != "score"]
    return sample


def _holding(log: EvalLog, samples: list[EvalSample], scorer: str, rates: Mapping[str, Sequence[float]]) -> EvalLog:
    """Makes these the log's only samples, and the means of `rates` its only figures."""
    means = {name: EvalMetric(name=name, value=fmean(values)) for name, values in rates.items() if values}
    ids = list(dict.fromkeys(sample.id for sample in samples))
    log.samples, log.reductions, log.eval.scorers = samples, None, None
    log.eval.dataset.samples, log.eval.dataset.sample_ids = len(ids), ids
    log.results = EvalResults(
        total_samples=len(samples),
        completed_samples=sum(not sample.error for sample in samples),
        scores=[EvalScore(name=scorer, scorer=scorer, metrics=means)],
    )
    return log
