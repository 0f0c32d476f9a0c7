"""`index.json` and `INDEX.md`, which list the archived iterations."""

import re
from collections.abc import Sequence
from pathlib import Path

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.manifest import SCHEMA_VERSION
from skill_eval_inspect.results.history import Summary
from skill_eval_inspect.results.originals import JSON_MARK, MARKDOWN_MARK, keep_original

_HEADING = f"""{MARKDOWN_MARK}
# Archived iterations

`skill-eval report`, `grade` and `view` take any of these with `--iter N`.

| Iteration | Date | Model | With skill | Baseline | Lift | Notable cases |
|---|---|---|--:|--:|--:|---|
"""
_NAMED = 5


class Index(Frozen):
    schema_version: int = SCHEMA_VERSION
    iterations: tuple[Summary, ...]


def write_index(folder: Path, summaries: Sequence[Summary]) -> None:
    documents = (
        ("index.json", JSON_MARK, Index(iterations=tuple(summaries)).model_dump_json(indent=2)),
        ("INDEX.md", MARKDOWN_MARK, _HEADING + "".join(map(_row, summaries))),
    )
    for name, mark, text in documents:
        if not (folder / name).is_file() or (folder / name).read_bytes() != text.encode():
            keep_original(folder / name, mark)
            write_atomically(folder / name, text)


def _row(summary: Summary) -> str:
    name = f"iteration-{summary.iteration}"
    notable = [
        _code(case.slug) + ("" if case.same_as is None else f" (as in {case.same_as})")
        for case in summary.notable[:_NAMED]
    ]
    more = len(summary.notable) - len(notable)
    cells = (
        f"[{name}]({name}/)" + ("" if summary.complete else " (incomplete)"),
        re.sub(r"[^\d-]", "", (summary.timestamp or "")[:10]),
        _code(summary.model) if summary.model else "",
        *("" if rate is None else f"{rate:.0%}" for rate in (summary.pass_rate, summary.baseline_pass_rate)),
        f"{summary.lift.mean:+z.2f}" if summary.lift else "",
        ", ".join(notable) + (f" and {more} more" if more else ""),
    )
    return f"| {' | '.join(cells)} |\n"


def _code(name: str) -> str:
    return "`" + re.sub(r"[^\w./:@+-]", "?", name) + "`"
