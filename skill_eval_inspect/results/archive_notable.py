"""An archive's `notable/`: the cases that got worse, left unpacked for reading."""

import json
import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from skill_eval_inspect.atomic import new_folder
from skill_eval_inspect.frozen import fingerprint
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.results.archive_packing import share
from skill_eval_inspect.results.history import Notable, Summary


@dataclass
class _Outcome:
    """One case's runs in the arm under test."""

    mean: float | None = None
    passed: set[str] = field(default_factory=set)
    failed: set[str] = field(default_factory=set)
    errors: set[str] = field(default_factory=set)

    def worse_than(self, earlier: "_Outcome") -> bool:
        if self.mean is None or earlier.mean is None:
            return bool(self.failed or self.errors)
        return self.mean < earlier.mean or bool(self.failed & (earlier.passed - earlier.failed))


def write_notable(
    source: Path, archive: Path, number: int, now: Benchmark, before: Benchmark | None, others: Sequence[Summary]
) -> tuple[Notable, ...]:
    """Copies the cases that did worse than `before`, or points to an archive that holds the same failures."""
    earlier, listed = _outcomes(before) if before else {}, [(o.iteration, n) for o in others for n in o.notable]
    pointed_at = {case.slug for _, case in listed if case.same_as == number}
    holders = {
        (case.slug, case.failures): holder
        for holder, case in listed
        if holder < number and case.same_as is None and case.slug not in pointed_at
    }
    notable = []
    with new_folder(archive / "notable") as folder:
        for slug, outcome in _outcomes(now).items():
            wanted = slug in pointed_at or outcome.worse_than(earlier.get(slug, _Outcome()))
            if not wanted or (source / slug).resolve().parent != source.resolve() or not (source / slug).is_dir():
                continue
            failures = {"failed": sorted(outcome.failed), "errors": sorted(outcome.errors)}
            key = fingerprint(failures)
            notable.append(Notable(slug=slug, failures=key, same_as=(holder := holders.get((slug, key)))))
            if holder is None:
                shutil.copytree(source / slug, folder / slug, symlinks=True, copy_function=share)
            else:
                pointer = {"iteration": holder, "path": f"../../../iteration-{holder}/notable/{slug}"} | failures
                (folder / slug).mkdir()
                (folder / slug / "same_as.json").write_text(json.dumps(pointer, indent=2), encoding="utf-8")
    return tuple(notable)


def _outcomes(benchmark: Benchmark) -> dict[str, _Outcome]:
    treated = benchmark.metadata.treated
    by_id: dict[object, _Outcome] = defaultdict(_Outcome)
    for run in benchmark.runs:
        if run.configuration == treated:
            outcome = by_id[run.eval_id]
            outcome.passed |= {e.text for e in run.expectations if e.counted and e.passed}
            outcome.failed |= {e.text for e in run.expectations if e.counted and e.passed is False}
            outcome.errors |= {run.error} if run.error else set()
    for case in benchmark.cases:
        by_id[case.id].mean = case.arms[treated].mean
    return {case.slug: by_id[case.id] for case in benchmark.cases}
