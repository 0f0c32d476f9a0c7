from datetime import date

import pytest

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reports.performance import add_row, require_recordable
from skill_eval_inspect.results.aggregate import aggregate
from tests.reports.builder import build

HEAD = "| Date | Model | With skill | Without skill | Lift | Cost per run |\n| --- | --- | --: | --: | --: | --: |\n"
LABEL = "<!-- iteration 1, started 2026-03-02T10:00:00Z -->"
ROW = f"| 2026-03-04 | mock/large | 100% | 50% | +0.50 (inconclusive) | $0.0200 {LABEL} |\n"
OLD = "| 2025-01-01 | m | 1% | 1% | +0.00 | n/a |\n"
DAY = date(2026, 3, 4)


@pytest.fixture
def benchmark(iteration):
    return aggregate(*build(iteration, {"a": (["PP"], ["PF"])}).read())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "PERFORMANCE.md"


def test_an_iteration_has_one_row_however_often_it_is_recorded(path, benchmark, workspace):
    add_row(path, benchmark, date(2026, 3, 3))
    add_row(path, aggregate(*build(workspace.create(), {"a": (["P"], ["F"])}).read()), DAY)
    second = path.read_text().splitlines(keepends=True)[-1]
    add_row(path, benchmark, DAY)
    assert "| +1.00 (inconclusive) |" in second
    assert path.read_text() == f"# Performance of demo\n\n{HEAD}{ROW}{second}"


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_a_file_that_is_not_utf_8_is_refused_before_anything_is_run(path, encoding):
    path.write_text("Café", encoding)
    with pytest.raises(InputError, match="Save it as UTF-8"):
        require_recordable(path)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", HEAD + ROW),
        ("Mine", f"Mine\n\n{HEAD}{ROW}"),
        ("# T\n\nNot yet measured.\n\nMine\n", f"# T\n\n{HEAD}{ROW}\nMine\n"),
        ("Speed is not yet measured.\n", f"Speed is not yet measured.\n\n{HEAD}{ROW}"),
        (f"{HEAD}{OLD}\n## Notes\n", f"{HEAD}{OLD}{ROW}\n## Notes\n"),
        (f"{HEAD}{OLD}Mine\n", f"{HEAD}{OLD}{ROW}Mine\n"),
        (HEAD + OLD.strip(), HEAD + OLD + ROW),
        (f"```\n{HEAD}```\n", f"```\n{HEAD}```\n\n{HEAD}{ROW}"),
        ("| a | b |\n|--|--|\n", f"| a | b |\n|--|--|\n\n{HEAD}{ROW}"),
    ],
)
def test_the_row_lands_in_our_table_and_the_authors_text_stays(path, benchmark, before, after):
    path.write_text(before)
    add_row(path, benchmark, DAY)
    assert path.read_text() == after


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-8"])
def test_the_encoding_and_line_endings_stay(path, benchmark, encoding):
    path.write_text(f"{HEAD}\nCafé\n", encoding, newline="\r\n")
    add_row(path, benchmark, DAY)
    assert path.read_bytes() == f"{HEAD}{ROW}\nCafé\n".replace("\n", "\r\n").encode(encoding)


def test_the_old_skill_is_not_passed_off_as_no_skill(path, iteration):
    add_row(path, aggregate(*build(iteration, {"a": (["P"], ["F"])}, baseline="old_skill").read()), DAY)
    assert "| 100% | 0% (old skill) |" in path.read_text()


def test_a_link_out_of_the_skill_is_refused(path, benchmark, tmp_path):
    path.write_text("Another's.")
    link = tmp_path / "workspace/PERFORMANCE.md"
    link.symlink_to(path)
    with pytest.raises(InputError, match="link"):
        add_row(link, benchmark, DAY)
    assert path.read_text() == "Another's."
