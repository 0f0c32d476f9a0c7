"""The table of recorded validations in a skill's PERFORMANCE.md."""

import os
import re
from datetime import date
from pathlib import Path

from markdown_it import MarkdownIt

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.records.ids import WITHOUT_SKILL
from skill_eval_inspect.reports import wording
from skill_eval_inspect.reports.markdown import table_row
from skill_eval_inspect.reports.text import markdown_text
from skill_eval_inspect.results.naming import arm_name

_COLUMNS = ("Date", "Model", "With skill", "Without skill", "Lift", "Cost per run")
_PLACEHOLDER = re.compile(r"[_*]*not yet measured\.?[_*]*\.?", re.IGNORECASE)


def require_recordable(path: Path) -> None:
    """Refuses a file to which no row could be added."""
    real = path.resolve()
    if not real.is_relative_to(path.parent.resolve()):
        raise InputError(f"{path} is a link that leaves its folder. Replace it with a file to record results there.")
    if real.is_dir() or not all(os.access(place, os.W_OK) for place in (real.parent, real) if place.exists()):
        raise InputError(f"{path} cannot be written. Make it a writable file, or drop --record.")
    _read(path)


def add_row(path: Path, benchmark: Benchmark, on: date) -> None:
    """Adds the iteration's row to our table, or replaces the row that it has. The author's text is kept."""
    require_recordable(path)
    metadata = benchmark.metadata
    text = _read(path) if path.exists() else f"# Performance of {markdown_text(metadata.skill_name)}\n"
    label = f"<!-- iteration {metadata.iteration}, started {markdown_text(metadata.timestamp or '')} -->"
    row = _row(benchmark, on, label)
    body = text.removeprefix("\ufeff")
    changed, replaced = re.subn(rf"\|[^\r\n]*{re.escape(label)}[^\r\n|]*\|?", lambda _: row, body, count=1)
    write_atomically(path.resolve(), text.removesuffix(body) + (changed if replaced else _with_row(body, row)))


def _read(path: Path) -> str:
    try:
        return path.read_bytes().decode() if path.exists() else ""
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8. Save it as UTF-8 to record results there.") from error


def _row(benchmark: Benchmark, on: date, label: str) -> str:
    metadata, lift = benchmark.metadata, benchmark.lift
    without = wording.percent(benchmark.run_summary[metadata.baseline].pass_rate.mean if metadata.baseline else None)
    if metadata.baseline and metadata.baseline != WITHOUT_SKILL:
        without += f" ({markdown_text(arm_name(metadata, metadata.baseline))})"
    return table_row(
        (
            on.isoformat(),
            markdown_text(metadata.executor_model or wording.UNKNOWN),
            wording.percent(benchmark.pass_rate),
            without,
            f"{wording.points(lift.mean)} ({lift.verdict})" if lift else wording.UNKNOWN,
            f"{wording.dollars(benchmark.run_summary[metadata.treated].cost_usd.mean)} {label}",
        )
    )


def _with_row(text: str, row: str) -> str:
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)
    newline = ending[0] if (ending := re.search(r"\r\n|\r|\n", text)) else "\n"
    # Parsing tells our table from an example of it in a code block or a comment.
    blocks = [(t.type, t.map[0], t.map[1]) for t in MarkdownIt().enable("table").parse(text) if t.map and not t.level]
    tables = [(start, end) for kind, start, end in blocks if kind == "table_open" and _is_our_header(lines[start])]
    placeholders = [
        (start, end)
        for kind, start, end in blocks
        if kind == "paragraph_open" and _PLACEHOLDER.fullmatch("".join(lines[start:end]).strip())
    ]
    new = [table_row(_COLUMNS), table_row(["---", "---", *["--:"] * 4]), row]
    if tables:
        # Prose that follows with no blank line is part of the table to Markdown, but not to its author.
        start = end = max(n for n in range(*tables[-1]) if "|" in lines[n]) + 1
        new = [row]
    elif placeholders:
        start, end = placeholders[0]
    else:
        start = end = len(lines)
        new = ["", *new] if lines and lines[-1].strip() else new
    before = "".join(lines[:start])
    before += newline if before and before[-1] not in "\r\n" else ""
    return before + "".join(line + newline for line in new) + "".join(lines[end:])


def _is_our_header(line: str) -> bool:
    return [cell.strip().lower() for cell in line.strip().strip("|").split("|")] == [c.lower() for c in _COLUMNS]
