"""Chooses where the runs happen, and readies its images."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skill_eval_inspect.agents.clis import image_with
from skill_eval_inspect.agents.expansion import runs_commands
from skill_eval_inspect.checks.assertions import Command
from skill_eval_inspect.config.settings import Packages, Sandbox, ToolName
from skill_eval_inspect.errors import InputError, PrerequisiteError
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.records.ids import ArmName
from skill_eval_inspect.running.plan import Setting
from skill_eval_inspect.sandboxes.docker import engine
from skill_eval_inspect.sandboxes.docker.images import Images
from skill_eval_inspect.sandboxes.layout import SKILLS
from skill_eval_inspect.sandboxes.specs import CONTAINER, FOLDER, ContainerSpec
from skill_eval_inspect.suite.cases import Case

_ENGINE_SHARE = 0.8
_WORKING_SET = {"builtin": 256 << 20, "claude-code": 768 << 20, "codex": 512 << 20}
"""What a container is expected to use, unless the config says how much it needs."""
_WITHOUT_DOCKER = """Or do without containers:
  --sandbox folder   file tools only, in a temporary folder; for a suite with no setup, mocks or command checks
  --sandbox local    a shell on this machine with no confinement at all; only for a skill that you trust"""


@dataclass(frozen=True)
class Site:
    provider: str
    """The name of an Inspect sandbox provider."""
    slots: int
    limits: ContainerSpec | None = None
    images: dict[ArmName, str] | None = None
    file: Path | None = None
    """Another provider's own configuration."""

    def image(self, arm: ArmName) -> str | None:
        return self.images[arm] if self.images else None

    def limits_of(self, arm: ArmName, staged_bytes: int) -> ContainerSpec | None:
        if self.limits is None:
            return None
        # A large archive is on the disk beside its files while it is unpacked.
        sized = {"slots": self.slots, "image": self.image(arm), "disk": self.limits.disk + 2 * staged_bytes}
        return self.limits.model_copy(update=sized)

    @property
    def max_sandboxes(self) -> int | None:
        """Our providers queue by themselves, without the second that Inspect's limiter sleeps before each run."""
        return None if self.provider in (CONTAINER, FOLDER) else self.slots


def shell_need(setting: Setting, cases: Sequence[Case]) -> str | None:
    """What rules out the no-shell folder, whichever tools the agent has."""
    if setting.agent != "builtin":
        return f"the agent is {setting.agent}"
    for case in cases:
        if case.setup or case.mocks or any(isinstance(assertion, Command) for assertion in case.assertions):
            return f"case {case.id} has a setup, a mock or a command check"
    skills = (skill for kit in setting.kits.values() for skill in (*kit.skills, *kit.others))
    return next((f"{skill.name} injects a command's output" for skill in skills if runs_commands(skill)), None)


def choose_site(
    setting: Setting,
    need: str | None,
    tools: set[ToolName],
    withheld: Callable[[Path], bool],
    observer: Observer,
    *,
    shell_optional: bool = False,
) -> Site:
    """`need` is why a shell is needed, and `withheld` is what may go into no shared image."""
    options = setting.options
    provider, _, named = (options.sandbox or CONTAINER).partition(":")
    file = _existing(named)
    folder = Site(FOLDER, options.concurrency)
    if provider in ("folder", FOLDER):
        if need:
            raise InputError(f"--sandbox folder has no shell, and one is needed because {need}.")
        observer.say("Running in a temporary folder, with no Docker and no shell.")
        return folder
    if provider == "local":
        if setting.agent != "builtin":
            raise InputError(
                f"--agent {setting.agent} needs a container, or it would use your own skills and settings."
            )
        observer.warn("--sandbox local: the agent's commands run on this machine, unconfined.")
        return Site(provider, options.concurrency)
    if provider not in (CONTAINER, "docker"):
        return _elsewhere(setting, provider, file)
    if not (options.sandbox or need or tools):
        observer.say("The agent has no tools, so it runs in a temporary folder, without Docker.")
        return folder
    try:
        engine.client()
    except PrerequisiteError as error:
        if options.sandbox or need or ("bash" in tools and not shell_optional):
            raise PrerequisiteError(
                f"{error}\nA shell is needed because {need or 'the agent has bash'}. {_WITHOUT_DOCKER}"
            ) from error
        observer.warn("Docker is not available. No shell is needed, so the agent works in a temporary folder.")
        return folder
    return replace(_on_docker(setting, withheld, observer), provider=provider, file=file)


def _on_docker(setting: Setting, withheld: Callable[[Path], bool], observer: Observer) -> Site:
    wanted, options = _sandbox(setting), setting.options
    machine = engine.client().info()
    cores, memory = machine["NCPU"], machine["MemTotal"]
    # A remote engine does not say how large its disk is, so this machine's stands in.
    disk = shutil.disk_usage(root if (root := Path(machine["DockerRootDir"])).exists() else ".").total
    for key, available in {"cpus": cores, "memory": memory, "disk": disk}.items():
        if key in wanted.model_fields_set and (getattr(wanted, key) or 0) > available:
            has = available if key == "cpus" else f"{available / 2**30:.1f} GiB"
            raise InputError(
                f"{setting.config.source}: sandbox.{key} is more than the {has} that Docker has. Lower it."
            )
    images = Images(lambda request: options.allow_build or observer.agrees_to_build(request), observer.say)
    shared = images.shared(wanted, withheld)
    if setting.agent != "builtin":
        shared = image_with(setting.agent, shared, images)
    by_arm = {
        arm: images.with_skill_setup(
            shared, wanted.skill_setup, [skill.name for skill in kit.skills], setting.inputs.entries(kit.files, SKILLS)
        )
        if wanted.skill_setup and kit.skills
        else shared
        for arm, kit in setting.kits.items()
    }
    fits = max(1, int(memory * _ENGINE_SHARE // (wanted.memory or _WORKING_SET[setting.agent])))
    return Site(CONTAINER, min(options.concurrency, fits), _limits(setting, shared, cores, memory), by_arm)


def _elsewhere(setting: Setting, provider: str, file: Path | None) -> Site:
    """A provider that cannot see the images of the local engine."""
    wanted = _sandbox(setting)
    if wanted.dockerfile or wanted.skill_setup or wanted.packages != Packages() or not (wanted.image or file):
        raise InputError(
            f"--sandbox {provider} cannot use images built on this machine. Push one that has all the suite needs, "
            f"and name it with --image, or pass the provider's own file as --sandbox {provider}:FILE."
        )
    images = dict.fromkeys(setting.kits, wanted.image) if wanted.image else None
    return Site(provider, setting.options.concurrency, _limits(setting, wanted.image or "", 2, 2 << 30), images, file)


def _limits(setting: Setting, image: str, cores: int, memory: int) -> ContainerSpec:
    wanted = setting.config.sandbox
    return ContainerSpec(
        image=image,
        network=setting.options.allow_network,
        cpus=wanted.cpus or min(2, cores),
        memory=wanted.memory or min(2 << 30, memory),
        disk=wanted.disk,
    )


def _sandbox(setting: Setting) -> Sandbox:
    sandbox, image = setting.config.sandbox, setting.options.image
    return sandbox.model_copy(update={"image": image, "dockerfile": None}) if image else sandbox


def _existing(file: str) -> Path | None:
    if file and not Path(file).is_file():
        raise InputError(f"--sandbox names {file}, which is not a file.")
    return Path(file).resolve() if file else None
