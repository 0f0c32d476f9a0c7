"""Our Inspect sandbox providers. Inspect imports this module for every eval, so it loads nothing heavy."""

import errno
import os
import posixpath
import tempfile
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from typing import Any, ClassVar, Literal, overload

import anyio
from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxEnvironment,
    SandboxEnvironmentConfigType,
    SandboxEnvironmentLimits,
    SandboxTimeoutError,
    SandboxUserUnsupportedError,
    concurrency,
    sandboxenv,
)

from skill_eval_inspect.sandboxes.docker.channel import Finished, quote
from skill_eval_inspect.sandboxes.layout import MAX_DEPTH, SKILLS, UID, WORKSPACE
from skill_eval_inspect.sandboxes.names import raw_name
from skill_eval_inspect.sandboxes.specs import CONTAINER, FOLDER, ContainerSpec, FolderSpec

LAUNCH_FOLDER = Path.cwd()
"""Where `inspect eval` was started. It loads this module first, and moves to a task file's folder to make its task."""

_FILE_SECONDS = 180
_READ = f"""[ -e "$1" ] || exit {errno.ENOENT}; [ ! -d "$1" ] || exit {errno.EISDIR}
[ -r "$1" ] && [ -f "$1" ] || exit {errno.EACCES}; exec head -c "$2" "$1" """
_WRITE = f"""[ ! -d "$1" ] || exit {errno.EISDIR}; [ -d "$2" ] || mkdir -p "$2" || exit {errno.EACCES}
cat >"$1" || exit {errno.EACCES}"""


class _Provider(SandboxEnvironment):
    """What our two providers share. Each sandbox waits for a free slot before the run's clock starts."""

    spec_type: ClassVar[type[FolderSpec]]

    def __init__(self, spec: Any, held: AsyncExitStack) -> None:
        """`held` is closed when the run ends."""
        super().__init__()
        self.held = held

    async def _read(self, path: str, limit: int) -> bytes:
        raise NotImplementedError

    async def _write(self, path: str, content: bytes) -> None:
        raise NotImplementedError

    @overload
    async def read_file(self, file: str, text: Literal[True] = True, *, user: str | None = None) -> str: ...

    @overload
    async def read_file(self, file: str, text: Literal[False], *, user: str | None = None) -> bytes: ...

    async def read_file(self, file: str, text: bool = True, *, user: str | None = None) -> str | bytes:
        _only_the_agent(user)
        limit = SandboxEnvironmentLimits.MAX_READ_FILE_SIZE
        content = await self._read(posixpath.join(WORKSPACE, file), limit + 1)
        if len(content) > limit:
            raise OutputLimitExceededError(SandboxEnvironmentLimits.MAX_READ_FILE_SIZE_STR, None)
        return content.decode() if text else content

    async def write_file(self, file: str, contents: str | bytes, *, user: str | None = None) -> None:
        _only_the_agent(user)
        await self._write(posixpath.join(WORKSPACE, file), _as_bytes(contents))

    @classmethod
    def config_deserialize(cls, config: dict[str, Any]) -> FolderSpec:
        return cls.spec_type.model_validate(config)

    @classmethod
    async def sample_init(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        spec = cls.spec_type.model_validate(config or {})
        held = AsyncExitStack()
        await held.enter_async_context(concurrency("runs", spec.slots, key="skill-eval/runs"))
        return {"default": cls(spec, held)}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: SandboxEnvironmentConfigType | None,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        with anyio.CancelScope(shield=True):
            await environments["default"].as_type(cls).held.aclose()


@sandboxenv(name=CONTAINER)
class ContainerSandbox(_Provider):
    """A confined container that starts on its first command."""

    spec_type = ContainerSpec

    def __init__(self, spec: ContainerSpec, held: AsyncExitStack) -> None:
        from skill_eval_inspect.sandboxes.docker.container import Container

        super().__init__(spec, held)
        self.spec = spec
        self.container = Container(spec)
        held.push_async_callback(self.container.remove)

    async def container_id(self) -> str:
        """Starts the container if it has not started."""
        return await self.container.id()

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        _only_the_agent(user)
        limit = SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE
        done = await self._run(cmd, _as_bytes(input or b""), cwd or "", env or {}, timeout, limit + 1)
        stdout, stderr = (output[:limit].decode(errors="replace") for output in (done.stdout, done.stderr))
        if done.exit_code is None:
            raise SandboxTimeoutError(f"Timed out after {timeout} s.", stdout + stderr, reason="command")
        if max(len(done.stdout), len(done.stderr)) > limit:
            raise OutputLimitExceededError(SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE_STR, stdout + stderr)
        if done.exit_code == 126 and stderr.startswith("setsid:"):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), cmd[0])
        return ExecResult(done.exit_code == 0, done.exit_code, stdout, stderr)

    async def _read(self, path: str, limit: int) -> bytes:
        return await self._on_file(_READ, path, str(limit), b"", limit)

    async def _write(self, path: str, content: bytes) -> None:
        await self._on_file(_WRITE, path, posixpath.dirname(path), content, 1024)

    async def _on_file(self, script: str, path: str, argument: str, stdin: bytes, limit: int) -> bytes:
        done = await self._run(["sh", "-c", script, "sh", path, argument], stdin, "/", {}, _FILE_SECONDS, limit)
        if done.exit_code is None:
            raise TimeoutError(f"Timed out on {path}.")
        if done.exit_code:
            code = done.exit_code if done.exit_code in (errno.ENOENT, errno.EISDIR) else errno.EACCES
            raise OSError(code, os.strerror(code), path)
        return done.stdout

    async def _run(
        self, cmd: list[str], stdin: bytes, cwd: str, env: dict[str, str], timeout: int | None, limit: int
    ) -> Finished:
        steps = [
            f"cd {quote(posixpath.join(WORKSPACE, cwd))}",
            *(f"export {quote(f'{name}={value}')}" for name, value in env.items()),
            # A session of its own lets a timeout kill the command with all its children.
            f"exec setsid {' '.join(map(quote, cmd))}",
        ]
        return await self.container.run(" && ".join(steps), stdin, timeout, limit)


@sandboxenv(name=FOLDER)
class FolderSandbox(_Provider):
    """A temporary folder that runs nothing, and whose files are all that can be read or written."""

    spec_type = FolderSpec

    def __init__(self, spec: FolderSpec, held: AsyncExitStack) -> None:
        super().__init__(spec, held)
        self.folder = Path(held.enter_context(tempfile.TemporaryDirectory(prefix="skill-eval-")))

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        _only_the_agent(user)
        raise PermissionError(errno.EACCES, "There is no shell without Docker", cmd[0])

    def host_path(self, path: str) -> Path:
        """Where a path in the sandbox is on this machine. The folder holds no link, so the path cannot leave it."""
        path = posixpath.normpath(posixpath.join(WORKSPACE, path))
        if not f"{path}/".startswith((f"{WORKSPACE}/", f"{SKILLS}/")):
            raise PermissionError(errno.EACCES, f"Only {WORKSPACE} and {SKILLS} can be reached", path)
        if path.count("/") > MAX_DEPTH:
            raise PermissionError(errno.EACCES, f"No more than {MAX_DEPTH} folders can be nested", path)
        return self.folder / os.fsdecode(raw_name(path.lstrip("/")))

    async def _read(self, path: str, limit: int) -> bytes:
        with _named(path), self.host_path(path).open("rb") as file:
            return file.read(limit)

    async def _write(self, path: str, content: bytes) -> None:
        with _named(path):
            self.host_path(path).parent.mkdir(parents=True, exist_ok=True)
            self.host_path(path).write_bytes(content)


@contextmanager
def _named(path: str) -> Iterator[None]:
    """Reports a failure as a container would, under the path that the agent knows."""
    try:
        yield
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise OSError(error.errno, error.strerror, path) from None
    except OSError as error:
        raise PermissionError(errno.EACCES, error.strerror, path) from None


def _only_the_agent(user: str | None) -> None:
    """Refuses any other user. Inspect tries root before every run, and must not start the container by doing so."""
    if user not in (None, "agent", str(UID)):
        raise SandboxUserUnsupportedError(f"Commands run only as the agent, not as {user}.")


def _as_bytes(content: str | bytes) -> bytes:
    return content.encode(errors="replace") if isinstance(content, str) else content
