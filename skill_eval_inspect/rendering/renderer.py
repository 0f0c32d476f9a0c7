"""Renders a run's files, building the image on first need and drawing each content once."""

import posixpath
import shlex
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from importlib.resources import files as package_files
from pathlib import Path, PurePosixPath

import anyio
from pydantic import ValidationError

from skill_eval_inspect.errors import DiskLimitError, PrerequisiteError, SandboxError
from skill_eval_inspect.frozen import Frozen, fingerprint
from skill_eval_inspect.log import log
from skill_eval_inspect.records.renderings import Picture, Rendering
from skill_eval_inspect.records.snapshot import Tree
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.sandboxes.archive import Entry
from skill_eval_inspect.sandboxes.docker import engine
from skill_eval_inspect.sandboxes.docker.images import Images, Layer
from skill_eval_inspect.sandboxes.docker.workspace import ContainerWorkspace
from skill_eval_inspect.sandboxes.layout import HOME, WORKSPACE
from skill_eval_inspect.sandboxes.providers import ContainerSandbox
from skill_eval_inspect.sandboxes.specs import ContainerSpec
from skill_eval_inspect.sandboxes.workspace import Workspace
from skill_eval_inspect.text.shortening import shorten

MAX_FILES = 12
"""How many of one run's files are rendered."""
MAX_BYTES = 100 << 20
"""The largest file that is rendered, and the most that a page's assets may add up to."""
SECONDS = 90
"""The time for one file, not counting any wait for a core."""

_PAGES = (".html", ".htm", ".svg")
_DOCUMENTS = (".pdf", ".docx", ".pptx", ".xlsx", ".xlsm")
_CONTAINERS_AT_ONCE = 4
_INPUTS = f"{HOME}/files"


def can_render(path: str) -> bool:
    return _suffix(path) in (*_PAGES, *_DOCUMENTS)


class _Report(Frozen):
    """What a script in `scripts/` writes to `report.json`. Files are named relative to its output folder."""

    pictures: dict[str, str] = {}
    """The label of each file."""
    console_errors: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    recalculated: str | None = None
    problem: str | None = None


class Renderer:
    """Make one for each command. It touches Docker only when it is first given a file."""

    def __init__(self, say: Callable[[str], None]) -> None:
        """`say` is told how the image's build is going."""
        self._images = Images(lambda request: False, say)
        self._spec: ContainerSpec | PrerequisiteError | None = None
        self._building = anyio.Lock()
        self._containers = anyio.Semaphore(_CONTAINERS_AT_ONCE)
        self._done: dict[tuple[Path, str], Rendering] = {}

    async def render(self, paths: Sequence[str], files: Tree, store: Store) -> dict[str, Rendering]:
        """Gives each of `paths` its pictures, which are added to `store`, or the reason that it has none.

        `files` is the whole workspace, in which a page finds its scripts, styles and images.
        """
        found = {path: Rendering(problem=why) for n, path in enumerate(paths) if (why := _refusal(n, path, files))}
        if wanted := [path for path in paths if path not in found]:
            try:
                async with self._containers:
                    found |= await self._render_new(wanted, files, store)
            except (PrerequisiteError, SandboxError, DiskLimitError) as error:
                log.warning("Files could not be rendered", paths=wanted, error=str(error))
                found |= dict.fromkeys(wanted, Rendering(problem=shorten(str(error), 400)))
        return {path: found[path] for path in paths}

    async def _render_new(self, paths: Sequence[str], files: Tree, store: Store) -> dict[str, Rendering]:
        given = {path: files[path] for path in paths}
        if any(_suffix(path) in _PAGES for path in paths):
            given |= _assets(files)
        keys = {path: (store.folder, _content_key(path, given)) for path in paths}
        if new := {key: path for path, key in keys.items() if key not in self._done}:
            async with AsyncExitStack() as held:
                workspace = ContainerWorkspace(ContainerSandbox(await self._container_spec(), held), ())
                await workspace.stage(_entries(given, store))
                for key, path in new.items():
                    self._done[key] = await _draw(workspace, path, key[1], store)
        return {path: self._done[key] for path, key in keys.items()}

    async def _container_spec(self) -> ContainerSpec:
        """A build that fails is not tried again for every run."""
        async with self._building:
            if self._spec is None:
                try:
                    self._spec = await anyio.to_thread.run_sync(self._build, abandon_on_cancel=True)
                except PrerequisiteError as error:
                    self._images.say(f"Pages and documents cannot be rendered. {error}")
                    self._spec = error
        if isinstance(self._spec, PrerequisiteError):
            raise self._spec
        return self._spec

    def _build(self) -> ContainerSpec:
        return ContainerSpec(image=self._images.build(Layer.standalone("render")), cpus=engine.cpu_limit())


async def _draw(workspace: Workspace, path: str, folder: str, store: Store) -> Rendering:
    script = "page.py" if _suffix(path) in _PAGES else "document.py"
    command = shlex.join(["python3", f"{HOME}/{script}", _INPUTS, path])
    output = await workspace.run(f"mkdir {folder} && cd {folder} && {command}", SECONDS)
    if output.exit_code is None:
        return Rendering(problem=f"It had not finished rendering after {SECONDS} s.")
    try:
        report = _Report.model_validate_json(await workspace.sandbox.read_file(f"{WORKSPACE}/{folder}/report.json"))
    except (OSError, ValidationError):
        log.warning("The renderer crashed", path=path, output=output.shown(2000))
        last_line = output.text.strip().rpartition("\n")[2]
        return Rendering(problem=f"The renderer crashed on it: {shorten(last_line, 300)}")
    names = [*report.pictures, *filter(None, [report.recalculated])]
    fetched = await workspace.fetch([f"{folder}/{name}" for name in names], store) if names else {}
    digests = {posixpath.basename(name): file.digest for name, file in fetched.items() if file.digest}
    return Rendering(
        pictures=tuple(Picture(label=report.pictures[n], digest=digests[n]) for n in report.pictures if n in digests),
        console_errors=report.console_errors,
        notes=report.notes,
        recalculated=digests.get(report.recalculated or ""),
        problem=report.problem,
    )


def _refusal(position: int, path: str, files: Tree) -> str | None:
    if position >= MAX_FILES:
        return f"Only {MAX_FILES} files of a run are rendered."
    if not can_render(path):
        return "Files of this kind are not rendered."
    if not files[path].digest:
        return "Its content was not kept."
    if files[path].size > MAX_BYTES:
        return f"It is larger than {MAX_BYTES >> 20} MiB."
    return None


def _assets(files: Tree) -> Tree:
    """As many of the workspace's files as fit, smallest first."""
    room = MAX_BYTES
    by_size = sorted(files.items(), key=lambda item: item[1].size)
    return {path: file for path, file in by_size if file.digest and (room := room - file.size) >= 0}


def _content_key(path: str, given: Tree) -> str:
    """A page may load any file beside it, so its key covers them all."""
    if _suffix(path) in _PAGES:
        return fingerprint(path, sorted((name, file.digest) for name, file in given.items()))
    return fingerprint(_suffix(path), given[path].digest)


def _entries(given: Tree, store: Store) -> list[Entry]:
    scripts = (script for script in (package_files(__package__) / "scripts").iterdir() if script.is_file())
    return [
        *(Entry(f"{HOME}/{script.name}", script.read_bytes()) for script in scripts),
        *(Entry(f"{_INPUTS}/{path}", store.path(file.digest)) for path, file in given.items() if file.digest),
    ]


def _suffix(path: str) -> str:
    return PurePosixPath(path).suffix.lower()
