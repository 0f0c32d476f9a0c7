"""`benchmark.md`: short enough for a pull-request comment, whatever the size of the suite."""

from collections.abc import Iterable, Iterator, Sequence

from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.reports import wording
from skill_eval_inspect.reports.figures import (
    arm_headings,
    case_lift,
    figures,
    run_counts,
    setting,
    spending,
    worst_first,
)
from skill_eval_inspect.reports.text import markdown_text
from skill_eval_inspect.results.originals import MARKDOWN_MARK

_FINDINGS = 8
_CASES = 15


def markdown(benchmark: Benchmark) -> str:
    return "\n\n".join(filter(None, _blocks(benchmark))) + "\n"


def table_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _blocks(benchmark: Benchmark) -> Iterator[str]:
    metadata = benchmark.metadata
    number = "" if metadata.iteration is None else f", iteration {metadata.iteration}"
    yield f"## {markdown_text(metadata.skill_name)}{number}"
    yield f"**{wording.headline(benchmark)}**"
    yield "\n".join(f"- {markdown_text(caveat, 400)}" for caveat in wording.caveats(benchmark))
    yield "\n".join(f"- {question} {answer}" for question, answer in wording.questions(benchmark))
    yield from (markdown_text(part.message, 400) for part in (benchmark.rounds, benchmark.preference) if part)
    arms = list(map(markdown_text, arm_headings(benchmark)))
    width = 2 * len(arms)  # One arm has no difference to show.
    runs = ["Runs", *(", ".join(run_counts(benchmark, arm)) for arm in metadata.arms), ""]
    yield _table(
        [["", *arms, "Difference"], *([f.name, *f.arms, f.difference] for f in figures(benchmark)), runs], width
    )
    yield "\n".join(
        f"- Gate `{gate.name}` {'passed' if gate.passed else '**failed**'}. {markdown_text(gate.message, 300)}"
        for gate in benchmark.gates
    )
    if benchmark.findings:
        yield "### Findings"
        yield "\n".join(f"- {markdown_text(finding.message, 400)}" for finding in benchmark.findings[:_FINDINGS])
        yield _left_out(len(benchmark.findings) - _FINDINGS)
    many = len(benchmark.cases) > _CASES
    yield f"### The {_CASES} weakest cases" if many else "### Cases"
    rows = (
        [
            markdown_text(case.label),
            *(wording.percent(case.arms[a].mean) for a in metadata.arms),
            case_lift(case),
        ]
        for case in (worst_first(benchmark)[:_CASES] if many else benchmark.cases)
    )
    yield _table([["Case", *arms, "Lift"], *rows], width)
    yield _left_out(len(benchmark.cases) - _CASES)
    facts = ", ".join(f"{name.lower()} {markdown_text(value)}" for name, value in setting(benchmark).items())
    yield f"Run with {facts}. {spending(benchmark.spent)}".strip()
    yield MARKDOWN_MARK


def _table(rows: Sequence[Sequence[str]], width: int) -> str:
    header, *body = (row[:width] for row in rows)
    return "\n".join(map(table_row, [header, ["---", *["--:"] * (len(header) - 1)], *body]))


def _left_out(count: int) -> str:
    return f"And {count} more, in `report.html`." if count > 0 else ""
