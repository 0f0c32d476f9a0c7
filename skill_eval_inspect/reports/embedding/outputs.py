"""What each run did and left, as the page shows it."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.log import log
from skill_eval_inspect.records.ids import RunId
from skill_eval_inspect.records.snapshot import FinishedRun, in_dependency_folder
from skill_eval_inspect.records.verdicts import Grading
from skill_eval_inspect.reports.embedding.contents import IMAGE_TYPES, Content, Contents, suffix
from skill_eval_inspect.reports.embedding.preview import PREVIEW_BYTES, self_contained
from skill_eval_inspect.reports.embedding.steps import shown_steps
from skill_eval_inspect.reports.grid import Slot
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.text.shortening import shorten

PAGE_BYTES = 16 << 20
FILES_PER_RUN = 200
FILES_PER_PAGE = 24_000
WEAKEST_CASES = 5
"""Their runs get room first, and their Markdown is always rendered."""
_FOR_REQUESTS = 2 << 20
_MOST_SHARES = 20
"""How many times its even share of the page one run may take."""
_PROBLEMS = 10


class ShownFile(TypedDict, total=False):
    """Each number but `size` is a position among the page's contents."""

    path: str
    change: str
    size: int
    link: str
    is_image: bool
    content: int
    diff: int
    text: int
    """Of a document."""
    pictures: list[tuple[str, int]]
    preview: int
    problems: list[str]
    remarks: str


class Outputs(TypedDict, total=False):
    system: int
    prompt: int
    steps: list[dict[str, object]]
    answer: int
    files: list[ShownFile]
    unlisted: int
    shown: list[int]
    """The requests to the grader."""


def embed(
    iteration: Iteration, slots: Sequence[Slot], gradings: Mapping[RunId, Grading], answer_name: str
) -> tuple[dict[RunId, Outputs], list[Content]]:
    """Takes the runs with the weakest cases first. A run whose snapshot cannot be read gets no entry.

    Every run gets at least half of an even share of the page. The rest goes first to the weakest cases and to the
    failed runs of the arm under test. System prompts and the grader's requests get what is left after that.
    """
    weakest = list(dict.fromkeys(slot.case.slug for slot in slots))[:WEAKEST_CASES]
    treated = slots[0].arm if slots else None
    ordered = sorted(slots, key=lambda s: (s.case.slug not in weakest, not (s.failed and s.arm == treated)))
    count, contents, found, systems = max(len(slots), 1), Contents(iteration), {}, {}
    room = PAGE_BYTES - _FOR_REQUESTS
    share, listed = room // count, min(FILES_PER_RUN, max(FILES_PER_PAGE // count, 5))
    for done, slot in enumerate(ordered, 1):
        allowance = min(max(room - (count - done) * share // 2, share // 2), share * _MOST_SHARES)
        contents.room, contents.always_render = allowance, slot.case.slug in weakest
        try:
            run = iteration.finished_run(slot.id)
            found[slot.id] = _outputs(run, gradings[slot.id], contents, answer_name, listed)
            systems[slot.id] = run.snapshot.system
        except (InputError, OSError, ValueError) as error:
            log.debug("A run's snapshot is not shown in the report", run=str(slot.id), error=str(error))
        room -= allowance - contents.room
    contents.room = max(room, 0) + _FOR_REQUESTS
    for run_id, outputs in found.items():
        outputs["shown"] = [contents.stored_text(digest) for digest in gradings[run_id].shown]
        if system := systems[run_id]:
            outputs["system"] = contents.stored_text(system)
    return found, contents.items


def _outputs(run: FinishedRun, grading: Grading, contents: Contents, answer_name: str, listed: int) -> Outputs:
    """Embeds what tells most about the run first, since its room may run out."""
    snapshot, verdicts = run.snapshot, grading.expectations
    changes = {path: change for path, change in run.changes.items() if not in_dependency_folder(path)}
    outputs = Outputs(steps=shown_steps(snapshot.steps, contents.room // 3, {v.step for v in verdicts if not v.passed}))
    contents.room -= len(str(outputs["steps"]))
    if run.answer:
        outputs["answer"] = contents.text(run.answer, answer_name)
    if snapshot.prompt:
        outputs["prompt"] = contents.text(snapshot.prompt)
    cited = {verdict.file for verdict in verdicts} | snapshot.renderings.keys()
    paths = sorted(changes, key=lambda path: (path not in cited, changes[path] == "created", path.count("/")))[:listed]
    files = {path: _file(run, path, contents) for path in paths}
    outputs["files"], outputs["unlisted"] = [files[path] for path in sorted(files)], len(changes) - len(files)
    return outputs


def _file(run: FinishedRun, path: str, contents: Contents) -> ShownFile:
    file, fixture, shown = run.snapshot.changes[path], run.before.get(path), ShownFile(path=path)
    shown["change"] = run.changes[path]
    if file:
        shown.update({"link": file.link} if file.link else {"size": file.size})
    if file and not file.digest:
        return shown
    digest = file.digest if file else None
    if rendering := run.snapshot.renderings.get(path):
        if rendering.pictures:
            shown["pictures"] = [(each.label, contents.file(each.digest, "page.png")) for each in rendering.pictures]
        problems = [rendering.problem, *(f"Console: {error}" for error in rendering.console_errors)]
        shown["problems"] = [shorten(problem, 400) for problem in problems if problem][:_PROBLEMS]
        shown["remarks"] = shorten(" ".join(rendering.notes), 1000)
    if path in run.snapshot.documents:
        shown["text"] = contents.stored_text(run.snapshot.documents[path])
    if fixture and fixture.digest and (diff := contents.diff(fixture.digest, digest)) is not None:
        shown["diff"] = diff
    if file and digest:
        shown["content"] = contents.file(digest, path)
        if suffix(path) in IMAGE_TYPES:
            shown["is_image"] = True
        if suffix(path) in (".html", ".htm") and file.size <= (room := min(contents.room, PREVIEW_BYTES)):
            page = self_contained(run.store.text(digest), path, run, room)
            shown["preview"] = contents.text(page, least=len(page))
    return shown
