"""The agent's image, as a chain of layers that are each built once and tagged by content."""

import hashlib
import os
import re
import shlex
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from docker.errors import ImageNotFound
from docker.utils.build import exclude_paths

from skill_eval_inspect.config.settings import Packages, Sandbox
from skill_eval_inspect.errors import PrerequisiteError
from skill_eval_inspect.frozen import fingerprint
from skill_eval_inspect.log import log
from skill_eval_inspect.sandboxes.archive import Entry, tar_pieces
from skill_eval_inspect.sandboxes.docker import engine
from skill_eval_inspect.sandboxes.layout import SKILLS
from skill_eval_inspect.text.shortening import shorten

_ASKS = "To build the skill's image, this has to run as root, with the network:"
_PROGRESS_SECONDS = 10
_DOCKERFILE = ".skill-eval.Dockerfile"


class BuildError(PrerequisiteError):
    pass


@dataclass(frozen=True)
class Layer:
    name: str
    dockerfile: bytes
    context: Sequence[Entry] = ()
    arguments: Mapping[str, str] | None = None
    consent: str | None = None
    """What the skill wants run. A build has the network, so its user has to agree to this."""

    @classmethod
    def of_ours(
        cls, name: str, base: str, context: Sequence[Entry] = (), consent: str | None = None, **arguments: str
    ) -> "Layer":
        return cls(name, _dockerfile(f"{name}.Dockerfile"), context, {"BASE": base, **arguments}, consent)

    @classmethod
    def standalone(cls, name: str) -> "Layer":
        """One of our images that is not built on another of ours."""
        return cls(name, _dockerfile(f"{name}.Dockerfile"))

    @property
    def offline(self) -> bool:
        """Whether it is built with no network, because it asks no consent and its base may be a stranger's."""
        return self.name in ("adopt", "lend", "agent", "relay")

    @property
    def tag(self) -> str:
        content = hashlib.sha256()
        for piece in tar_pieces(self.context):
            content.update(piece)
        return f"skill-eval/{self.name}:{fingerprint(self.dockerfile, self.arguments, content.hexdigest())}"


@dataclass(frozen=True)
class Images:
    """Each method returns an image id."""

    consents: Callable[[str], bool]
    say: Callable[[str], None]

    def shared(self, sandbox: Sandbox, withheld: Callable[[Path], bool]) -> str:
        """The image of both arms. No `withheld` file gets into a build context."""
        if sandbox.image:
            image = self._adopt(self._pull(sandbox.image))
        elif sandbox.dockerfile:
            image = self._adopt(self.build(_users_layer(sandbox.dockerfile, withheld)))
        else:
            image = self.build(default_layer())
        if sandbox.packages == Packages():
            return image
        lists = {manager: " ".join(names) for manager, names in sandbox.packages}
        wanted = "\n".join(f"{manager} install {names}" for manager, names in lists.items() if names)
        return self.build(Layer.of_ours("packages", image, (), wanted, **{k.upper(): v for k, v in lists.items()}))

    def with_skill_setup(self, base: str, commands: Mapping[str, Sequence[str]], staged: Sequence[Entry]) -> str:
        """`commands` are by the folder, under the skills folder, in which they run."""
        # Markdown is staged afresh for every run, so editing the skill's text builds nothing.
        code = [entry for entry in staged if not entry.path.endswith(".md")]
        steps = [(f"{SKILLS}/{name}", command) for name, own in commands.items() for command in own]
        script = "".join(f"cd {shlex.quote(folder)}\n{command}\n" for folder, command in steps)
        folders = (Entry(f"{SKILLS}/{name}", None, 0o755) for name in commands)
        asked = "\n".join(dict.fromkeys(command for _, command in steps))
        return self.build(Layer.of_ours("skill", base, [*folders, *code, Entry("setup.sh", script.encode())], asked))

    def build(self, layer: Layer) -> str:
        tag = layer.tag
        if image := find(tag):
            return image
        request = f"{_ASKS}\n\n{layer.consent}\n"
        if layer.consent and not self.consents(request):
            raise PrerequisiteError(
                f"{request}\nIf you trust it, pass --allow-build. The image is kept until it changes."
            )
        self.say(f"Building {tag}. This happens once.")
        with tempfile.TemporaryFile() as context:
            context.writelines(tar_pieces([*layer.context, Entry(_DOCKERFILE, layer.dockerfile)]))
            context.seek(0)
            try:
                events = engine.client().build(
                    fileobj=context,
                    custom_context=True,
                    dockerfile=_DOCKERFILE,
                    tag=tag,
                    buildargs=dict(layer.arguments or {}),
                    network_mode="none" if layer.offline else os.environ.get("SKILL_EVAL_BUILD_NETWORK") or None,
                    forcerm=True,
                    rm=True,
                    decode=True,
                )
                tail = self._follow(events)
            except engine.FAILURES as error:
                tail = str(error)
        if image := find(tag):
            return image
        offline = re.search(r"resolv|network|Unable to locate package", tail, re.IGNORECASE)
        hint = "\nIf builds have no route out on this machine, set SKILL_EVAL_BUILD_NETWORK=host." if offline else ""
        raise BuildError(f"Building {tag} failed:\n{tail}{hint}")

    def _follow(self, events: Iterable[dict[str, str]]) -> str:
        """Says now and then what a build is doing, and returns the end of its output."""
        tail: deque[str] = deque(maxlen=20)
        started = said = time.monotonic()
        for event in events:
            tail.append(event.get("stream") or event.get("error", ""))
            if tail[-1].strip() and time.monotonic() - said > _PROGRESS_SECONDS:
                said = time.monotonic()
                line = "".join(filter(str.isprintable, tail[-1].strip().splitlines()[-1]))
                self.say(f"Still building, after {said - started:.0f} s: {shorten(line, 70)}")
        return "".join(tail)

    def _adopt(self, image: str) -> str:
        """Prepares a user's own image for the agent, adding BusyBox only if it lacks a tool that we need."""
        busybox = Layer.of_ours("busybox", "debian:bookworm-slim")

        def lent(tools: str) -> Layer:
            return Layer.of_ours("lend", image, TOOLS=tools)

        try:
            return self.build(Layer.of_ours("adopt", find(lent(find(busybox.tag) or "").tag) or image))
        except BuildError as error:
            log.info("The image lacks a standard tool, so BusyBox is added", error=str(error))
            return self.build(Layer.of_ours("adopt", self.build(lent(self.build(busybox)))))

    def _pull(self, name: str) -> str:
        try:
            if not find(name):
                self.say(f"Pulling {name}.")
                engine.client().pull(name)
            return str(engine.client().inspect_image(name)["Id"])
        except engine.FAILURES as error:
            reason = getattr(error, "explanation", None) or error
            raise PrerequisiteError(f"The image {name} is not on this engine and cannot be pulled: {reason}") from error


def default_layer() -> Layer:
    return Layer("sandbox", _dockerfile("Dockerfile"))


def find(name: str) -> str | None:
    try:
        return str(engine.client().inspect_image(name)["Id"])
    except ImageNotFound:
        return None


def _dockerfile(name: str) -> bytes:
    return (files(__package__) / "dockerfiles" / name).read_bytes()


def _users_layer(dockerfile: Path, withheld: Callable[[Path], bool]) -> Layer:
    folder, ignore = dockerfile.parent, dockerfile.with_name(".dockerignore")
    lines = ignore.read_text(encoding="utf-8-sig").splitlines() if ignore.is_file() else []
    patterns = [line.strip() for line in lines if line.strip() and not line.startswith("#")]
    paths = [folder / name for name in sorted(exclude_paths(str(folder), [*patterns, "**/.git"]))]
    context = [
        Entry(path.relative_to(folder).as_posix(), path, path.stat().st_mode & 0o777, owner=0)
        for path in paths
        if path.is_file() and not path.is_symlink() and not withheld(path)
    ]
    text = dockerfile.read_text(encoding="utf-8-sig")
    return Layer("custom", text.encode(), context, consent=text.strip())
