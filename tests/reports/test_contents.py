"""How much of the runs' outputs a page embeds."""

import base64
import random

from skill_eval_inspect.commands.publish import publish
from skill_eval_inspect.reports.embedding.contents import FILE_BYTES, MARKDOWN_BYTES, TEXT_BYTES
from skill_eval_inspect.reports.embedding.outputs import FILES_PER_RUN, PAGE_BYTES
from tests.reports.builder import Run, build, call, embedded


def shown(iteration, run):
    """The one run's outputs, and its files by path with their contents filled in."""
    publish(build(iteration, {"a": ([run],)}))
    data = embedded(iteration)
    outputs = data["cases"][0]["runs"][0]["outputs"]
    return outputs, {
        file["path"]: {part: data["contents"][file[part]] for part in ("content", "diff", "preview") if part in file}
        for file in outputs["files"]
    }


def test_the_same_content_is_embedded_once(iteration):
    run = Run("P", files={"a.txt": "a rare phrase", "b.txt": "a rare phrase"})
    publish(build(iteration, {"a": ([run] * 3, [run] * 3)}))
    assert (iteration.folder / "report.html").read_text().count("a rare phrase") == 1


def test_every_file_is_in_the_page_whole_or_has_its_place_in_the_folder(iteration):
    files = {"long.txt": b"x" * (TEXT_BYTES + 1), "a.xlsx": b"PK\0\0", "latin.txt": b"caf\xe9"}
    huge = b"1" * (FILE_BYTES + 1)
    _, found = shown(iteration, Run("P", files=files | {"huge.png": huge}))
    assert {path: base64.b64decode(found[path]["content"]["bytes"]) for path in files} == files
    assert found["long.txt"]["content"]["note"] == "Only the first 100,000 bytes are shown."
    assert (iteration.folder / found["huge.png"]["content"]["stored"]).read_bytes() == huge


def test_of_too_many_files_the_edited_fixtures_are_listed_and_the_rest_counted(iteration):
    files = {f"gen/{n}.txt": "" for n in range(FILES_PER_RUN + 9)} | {"z/deep/er.py": "new"}
    outputs, found = shown(iteration, Run("P", fixtures={"z/deep/er.py": "old"}, files=files))
    assert "z/deep/er.py" in found
    assert outputs["unlisted"] == 10


def test_a_full_page_keeps_every_answer_and_step_and_favours_the_weakest_case(iteration):
    def run(marks, name):
        steps = [call(f"make {n}", "start " + "x" * 60_000 + " end") for n in range(60)]
        return Run(marks, answer=name, steps=steps, files={f"{n}.png": random.randbytes(1 << 20) for n in range(4)})

    publish(
        build(iteration, {name: ([run(mark, name), run(mark, "")],) for name, mark in (("fine", "P"), ("weak", "F"))})
    )
    data = embedded(iteration)
    fine, weak = (case["runs"][0]["outputs"] for case in data["cases"])
    assert [data["contents"][outputs["answer"]]["text"] for outputs in (fine, weak)] == ["fine", "weak"]
    assert all("image" in data["contents"][file["content"]] for file in weak["files"])
    assert "stored" in data["contents"][fine["files"][-1]["content"]]
    assert [step["input"] for step in fine["steps"]] == [f"make {n}" for n in range(60)]
    assert all(step["output"].startswith("start") and step["output"].endswith("end") for step in fine["steps"])
    assert (iteration.folder / "report.html").stat().st_size < PAGE_BYTES * 1.1


def test_the_weakest_case_has_its_markdown_rendered_however_much_other_markdown_there_is(iteration):
    cases = {f"fine {n}": ([Run("P", answer=f"{n} " + "x" * (MARKDOWN_BYTES // 6))],) for n in range(8)}
    publish(build(iteration, cases | {"weak": ([Run("F", files={"a.md": "# Title\n" + "y" * 90_000})],)}))
    data = embedded(iteration)
    (file,) = data["cases"][-1]["runs"][0]["outputs"]["files"]
    assert data["contents"][file["content"]]["html"].startswith("<h4>Title")


def test_small_edits_far_apart_in_a_long_file_are_compared_and_a_shuffle_is_not(iteration):
    lines = [f"line {n}\n" for n in range(30_000)]
    old = "".join(lines)
    edited = old.replace("line 5\n", "first\n").replace("line 29990\n", "second\n")
    files = {"edit": edited, "shuffle": "".join(random.Random(0).sample(lines, len(lines))), "gone": None}
    _, found = shown(iteration, Run("P", fixtures={"edit": old, "shuffle": old, "gone": "bye\n"}, files=files))
    changed = [line for line in found["edit"]["diff"]["text"].splitlines() if line[0] in "+-"]
    assert changed == ["-line 5", "+first", "-line 29990", "+second"]
    assert "too many places" in found["shuffle"]["diff"]["note"]
    assert found["gone"]["diff"]["text"].endswith("-bye")


def test_markdown_that_would_swell_is_shown_as_source(iteration):
    swelling = "[a] " * 2000 + f"\n\n[a]: https://example.invalid/{'x' * 20_000}"
    _, found = shown(iteration, Run("P", files={"a.md": swelling}))
    assert set(found["a.md"]["content"]) == {"text", "note", "whole"}
