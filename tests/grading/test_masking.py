import pytest

from skill_eval_inspect.grading.passages import PassageFinder
from tests.grading.runs import ran

GUIDE = """# Style guide

Keep every line short.
Name the ticket in the subject.

Wrap the body at 72 columns.
The checker prints:

```
subject: fine
body: fine as well
ALL CHECKS PASSED
```
Sign off with your name."""
LINES = GUIDE.split("\n")
MARKER = "[text of the skill's file demo/style.md]"


def masked(output, files=None):
    passages = PassageFinder(files or {"demo/style.md": [GUIDE]}).find(output)
    return ran("any", output).model_copy(update={"passages": passages}).result


@pytest.mark.parametrize(
    ("output", "left"),
    [
        (f"before\n{GUIDE}\nafter", f"before\n{MARKER}\nafter"),
        (f"no break{GUIDE}RESULT-42", f"no break{MARKER}RESULT-42"),
        (GUIDE.replace("\n", "\r\n"), MARKER),
        ("\n".join(f"{n:6}\t{line}" for n, line in enumerate(LINES, 1)), f"     1\t{MARKER}"),
        ("\n".join(f"{n}\u2192{line}" for n, line in enumerate(LINES, 1)), f"1\u2192{MARKER}"),
        ("\n".join(f"/s/style.md-{n}-{line}" for n, line in enumerate(LINES[2:6], 3)), f"/s/style.md-3-{MARKER}"),
        ("\n".join(filter(None, LINES)), MARKER),
        ("\n".join([*LINES[:4], "RESULT-42", *LINES[5:]]), f"{MARKER}\nRESULT-42\n{MARKER}"),
    ],
    ids=["cat", "no line breaks", "CRLF", "cat -n", "Read", "grep -C", "grep .", "head and tail"],
)
def test_a_passage_becomes_a_marker_and_the_output_around_it_stays(output, left):
    assert masked(output) == left


@pytest.mark.parametrize(
    "output",
    [
        "Keep every line short.",
        "Keep every line short.\nName the ticket in the subject.",
        "Keep every line short.\nWrap the body at 72 columns.\nSign off with your name.",
        "subject: fine\nbody: fine as well\nALL CHECKS PASSED",
    ],
    ids=["one line", "two lines", "scattered lines", "documented output"],
)
def test_what_only_resembles_the_skill_is_kept(output):
    assert masked(output) == output


def test_a_long_stretch_of_a_code_block_is_masked():
    code = "\n".join(f"step_{n}()" for n in range(20))
    assert masked(code, files={"demo/style.md": [f"```\n{code}\n```"]}) == MARKER


def test_the_marker_names_the_file_that_matches_furthest():
    files = {"demo/a.md": ["\n".join(LINES[:6])], "demo/style.md": ["An older text.", GUIDE]}
    assert masked(GUIDE, files=files) == MARKER


@pytest.mark.parametrize("results", [("ok 1", "not ok 2", "ok 3"), ("PASS:", "PASS:", "PASS:")])
def test_a_scripts_results_stay_although_the_skill_lists_what_it_checks(results):
    checks = ["- The header is present", "- The totals add up", "- No row is repeated"]
    output = "\n".join(map(" ".join, zip(results, checks, strict=True)))
    assert masked(output, {"demo/SKILL.md": ["\n".join(["It checks:", *checks])]}) == output
