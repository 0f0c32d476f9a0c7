"""The table of recorded validations in a skill's PERFORMANCE.md."""

import codecs
import re
from datetime import date
from pathlib import Path

from markdown_it import MarkdownIt

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.reports import wording
from skill_eval_inspect.reports.markdown import table_row
from skill_eval_inspect.reports.text import markdown_text

_COLUMNS = ("Date", "Model", "With skill", "Without skill", "Lift", "Cost per run")
_PLACEHOLDER = re.compile(r"[_*]*not yet measured\.?[_*]*\.?", re.IGNORECASE)
_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def require_in_place(path: Path) -> None:
    if not path.resolve().is_relative_to(path.parent.resolve()):
        raise InputError(f"{path} is a link that leaves its folder. Replace it with a file to record results there.")


def add_row(path: Path, benchmark: Benchmark, on: date) -> None:
    """Adds to our table, or starts one. Every byte that the author wrote is kept."""
    require_in_place(path)
    title = f"# Performance of {markdown_text(benchmark.metadata.skill_name)}\n"
    content = path.read_bytes() if path.exists() else title.encode()
    encoding = _UTF_16.get(content[:2], "utf-8")
    text = content.decode(encoding, "surrogateescape")
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    text = mark + _with_row(text.removeprefix(mark), _row(benchmark, on))
    write_atomically(path.resolve(), text.encode(encoding, "surrogateescape"))


def _row(benchmark: Benchmark, on: date) -> str:
    baseline, lift = benchmark.baseline, benchmark.lift
    without = wording.percent(benchmark.run_summary[baseline].pass_rate.mean if baseline else None)
    return table_row(
        (
            on.isoformat(),
            markdown_text(benchmark.metadata.executor_model or wording.UNKNOWN),
            wording.percent(benchmark.pass_rate),
            without + (" (old skill)" if baseline == "old_skill" else ""),
            f"{wording.points(lift.mean)} ({lift.verdict})" if lift else wording.UNKNOWN,
            wording.dollars(benchmark.run_summary["with_skill"].cost_usd.mean),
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
