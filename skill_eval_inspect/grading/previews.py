"""Adds to a snapshot the pictures and the text of the pages and documents that the agent left."""

from anyio import to_thread

from skill_eval_inspect.documents.reading import is_document, read_document
from skill_eval_inspect.records.snapshot import FinishedRun, Snapshot, in_dependency_folder
from skill_eval_inspect.rendering.renderer import MAX_FILES, Renderer, can_render

_PAGES = (".html", ".htm")
_PAGE_PARTS = (".css", ".js", ".mjs")


async def with_previews(run: FinishedRun, renderer: Renderer | None, wording: str) -> Snapshot:
    """Files that `wording`, the text of the assertions, names come first, since only so many are rendered."""
    paths = sorted(_worth_a_look(run), key=lambda path: (path.rpartition("/")[2] not in wording, path.count("/"), path))
    if not paths:
        return run.snapshot
    renderings = await renderer.render(paths, run.after, run.store) if renderer else {}
    rendered = FinishedRun(run.snapshot.model_copy(update={"renderings": renderings}), run.store)
    documents = {}
    for path in filter(is_document, paths[:MAX_FILES]):
        if document := await to_thread.run_sync(read_document, rendered, path):
            documents[path] = run.store.add(document.described.encode())
    return rendered.snapshot.model_copy(update={"documents": documents})


def _worth_a_look(run: FinishedRun) -> set[str]:
    """What the agent made or changed, and every web page if it changed a style sheet or a script."""
    changed = {path for path, file in run.snapshot.changes.items() if file and not in_dependency_folder(path)}
    if any(path.lower().endswith(_PAGE_PARTS) for path in changed):
        changed |= {path for path in run.paths if path.lower().endswith(_PAGES) and not in_dependency_folder(path)}
    return set(filter(can_render, changed))
