"""How much of the runs' outputs a page embeds."""

import random

from skill_eval_inspect.commands.publish import publish
from skill_eval_inspect.reports.contents import IMAGE_BYTES, PAGE_BYTES, TEXT_BYTES
from skill_eval_inspect.reports.outputs import FILES_PER_RUN
from tests.reports.builder import Run, build, embedded


def shown(iteration, run):
    """The one run's outputs, and its files by path with their contents filled in."""
    publish(build(iteration, {"a": ([run],)}))
    data = embedded(iteration)
    outputs = data["cases"][0]["runs"][0]["outputs"]
    return outputs, {
        file["path"]: {part: data["contents"][file[part]] for part in ("content", "diff") if part in file}
        for file in outputs["files"]
    }


def test_the_same_content_is_embedded_once(iteration):
    run = Run("P", files={"a.txt": "a rare phrase", "b.txt": "a rare phrase"})
    publish(build(iteration, {"a": ([run] * 3, [run] * 3)}))
    assert (iteration.folder / "report.html").read_text().count("a rare phrase") == 1


def test_what_is_cut_or_left_out_says_so(iteration):
    files = {"long.txt": "x" * (TEXT_BYTES + 1), "huge.png": b"1" * (IMAGE_BYTES + 1), "a.xlsx": b"PK\0\0"}
    _, found = shown(iteration, Run("P", files=files))
    assert {path: file["content"]["note"] for path, file in found.items()} == {
        "long.txt": "Only the first 100,000 bytes are shown.",
        "huge.png": "The image is too large for this page.",
        "a.xlsx": "A binary file.",
    }


def test_of_too_many_files_the_edited_fixtures_are_listed_and_the_rest_counted(iteration):
    files = {f"gen/{n}.txt": "" for n in range(FILES_PER_RUN + 9)} | {"z/deep/er.py": "new"}
    outputs, found = shown(iteration, Run("P", fixtures={"z/deep/er.py": "old"}, files=files))
    assert "z/deep/er.py" in found
    assert outputs["unlisted"] == 10


def test_a_full_page_keeps_every_answer_and_favours_the_weakest_case(iteration):
    def run(marks, name):
        return Run(marks, answer=name, files={f"{n}.png": random.randbytes(1 << 20) for n in range(3)})

    publish(
        build(iteration, {"fine": ([run("P", "fine"), run("P", "")],), "weak": ([run("F", "weak"), run("F", "")],)})
    )
    data = embedded(iteration)
    fine, weak = (case["runs"][0]["outputs"] for case in data["cases"])
    assert [data["contents"][outputs["answer"]]["text"] for outputs in (fine, weak)] == ["fine", "weak"]
    assert all("image" in data["contents"][file["content"]] for file in weak["files"])
    assert "Left out" in data["contents"][fine["files"][-1]["content"]]["note"]
    assert (iteration.folder / "report.html").stat().st_size < PAGE_BYTES * 1.1


def test_a_small_edit_of_a_long_file_is_compared_and_a_rewrite_is_not(iteration):
    old = "".join(f"line {n}\n" for n in range(10_000))
    files = {"edit": old.replace("line 5000\n", "changed\n"), "rewrite": old.upper(), "gone": None}
    _, found = shown(iteration, Run("P", fixtures={"edit": old, "rewrite": old, "gone": "bye\n"}, files=files))
    lines = found["edit"]["diff"]["text"].splitlines()
    assert (lines[0], *lines[3:7]) == ("@@ line 4998", " line 4999", "-line 5000", "+changed", " line 5001")
    assert "too much to compare" in found["rewrite"]["diff"]["note"]
    assert found["gone"]["diff"]["text"].endswith("-bye")


def test_markdown_that_would_swell_is_shown_as_source(iteration):
    swelling = "[a] " * 2000 + f"\n\n[a]: https://example.invalid/{'x' * 20_000}"
    _, found = shown(iteration, Run("P", files={"a.md": swelling}))
    assert set(found["a.md"]["content"]) == {"text", "note"}
