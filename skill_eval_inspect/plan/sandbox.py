"""Chooses where the runs happen, and builds the images for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from skill_eval_inspect.agents.adapters import adapter_for
from skill_eval_inspect.agents.assignment import PLUGIN_FOLDER
from skill_eval_inspect.agents.expansion import runs_commands
from skill_eval_inspect.agents.install import image_with
from skill_eval_inspect.checks.assertions import Command
from skill_eval_inspect.config.options import SandboxOptions
from skill_eval_inspect.config.settings import CONFIG_FILE, Config, Packages, Sandbox, ToolName
from skill_eval_inspect.errors import InputError, PrerequisiteError
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.plan.arms import Arm
from skill_eval_inspect.plan.inputs import Inputs
from skill_eval_inspect.records.ids import ArmName
from skill_eval_inspect.sandboxes.archive import file_entry
from skill_eval_inspect.sandboxes.config import SandboxConfig
from skill_eval_inspect.sandboxes.docker import engine
from skill_eval_inspect.sandboxes.docker.images import Images
from skill_eval_inspect.sandboxes.docker.sizing import fit_to_engine
from skill_eval_inspect.sandboxes.kubernetes import pods
from skill_eval_inspect.sandboxes.layout import SKILLS
from skill_eval_inspect.sandboxes.network.hosts import read_allowed_hosts
from skill_eval_inspect.sandboxes.relay.image import with_relay
from skill_eval_inspect.sandboxes.specs import (
    CONTAINER,
    DEFAULT_CPUS,
    DEFAULT_MEMORY,
    FOLDER,
    KUBERNETES,
    ContainerSpec,
)
from skill_eval_inspect.suite.cases import Case, Suite
from skill_eval_inspect.suite.dependencies import declared_setup

_WITHOUT_DOCKER = """Or do without containers:
  --sandbox folder   file tools only, in a temporary folder; for a suite with no setup, mocks or command checks
  --sandbox local    a shell on this machine with no confinement at all; only for a skill that you trust"""


@dataclass(frozen=True, kw_only=True)
class SandboxNeeds:
    shell: str | None
    """Why the runs cannot do without a shell."""
    tools: set[ToolName]
    withheld: Callable[[Path], bool]
    """Whether a host file must stay out of an image that both arms use."""
    fixture_bytes: int = 0
    """The size of the largest case's fixtures."""
    bash_is_optional: bool = False
    suite: Suite | None = None
    """Packages that its fixtures declare are not the skill's."""


def shell_need(arms: Sequence[Arm], cases: Sequence[Case]) -> str | None:
    """Why these runs need a shell, whichever tools the agent has; None if they do not."""
    if adapter_for(arms[0].agent).is_cli:
        return f"the agent is {arms[0].agent}"
    for case in cases:
        if case.setup or case.mocks or any(isinstance(assertion, Command) for assertion in case.assertions):
            return f"case {case.id} has a setup, a mock or a command check"
    skills = (skill for arm in arms for skill in (*arm.skills, *arm.companions))
    return next((f"{skill.name} injects a command's output" for skill in skills if runs_commands(skill)), None)


def choose_sandboxes(
    config: Config,
    options: SandboxOptions,
    arms: Sequence[Arm],
    inputs: Inputs,
    needs: SandboxNeeds,
    observer: Observer,
    *,
    build: bool = True,
) -> dict[ArmName, SandboxConfig]:
    """Without `build`, only the flags are checked, and Docker is left alone."""
    named, _, path = (options.sandbox or CONTAINER).partition(":")
    file, wanted = _existing(path), _wanted(config, options)
    provider = _provider(named, options, arms[0], needs, observer, ask_docker=build)
    hosts = _allowed_hosts(options, provider)
    on_docker = provider in (CONTAINER, "docker")
    if provider in (FOLDER, "local") or (on_docker and not build):
        return {arm.name: SandboxConfig(provider, options.concurrency) for arm in arms}
    # A large archive is on the disk beside its files while it is unpacked.
    staged = 2 * (needs.fixture_bytes + max(sum(file.size for file in arm.files.values()) for arm in arms))
    spec = ContainerSpec(
        slots=options.concurrency,
        image=wanted.image or "",
        network=options.allow_network,
        hosts=hosts,
        cpus=wanted.cpus or DEFAULT_CPUS,
        memory=wanted.memory or DEFAULT_MEMORY,
        disk=wanted.disk + staged,
    )
    if not on_docker:
        _require_pushed_image(wanted, provider, file)
        if provider == KUBERNETES:
            pods.require_tools()
        return {arm.name: SandboxConfig(provider, spec.slots, spec, file, staged) for arm in arms}
    spec = fit_to_engine(spec, wanted, adapter_for(arms[0].agent).memory, config.source, observer.warn)
    images = Images(lambda request: options.allow_build or observer.agrees_to_build(request), observer.say)
    shared = image_with(arms[0].agent, images.shared(wanted, needs.withheld), images)
    if hosts:
        shared = with_relay(images, shared)
    by_arm = {arm.name: _with_skill_setup(images, shared, config, arm, inputs, needs.suite) for arm in arms}
    return {
        name: SandboxConfig(provider, spec.slots, spec.model_copy(update={"image": image}), file, staged)
        for name, image in by_arm.items()
    }


def _provider(
    named: str, options: SandboxOptions, arm: Arm, needs: SandboxNeeds, observer: Observer, *, ask_docker: bool
) -> str:
    if named in ("folder", FOLDER):
        if needs.shell:
            raise InputError(f"--sandbox folder has no shell, and one is needed because {needs.shell}.")
        observer.say("Running in a temporary folder, with no Docker and no shell.")
        return FOLDER
    if named == "local":
        if adapter_for(arm.agent).is_cli:
            raise InputError(f"--agent {arm.agent} needs a container, or it would use your own skills and settings.")
        observer.warn("--sandbox local: the agent's commands run on this machine, unconfined.")
    if named not in (CONTAINER, "docker"):
        return named
    if not (options.sandbox or needs.shell or needs.tools):
        observer.say("The agent has no tools, so it runs in a temporary folder, without Docker.")
        return FOLDER
    try:
        if ask_docker:
            engine.client()
    except PrerequisiteError as error:
        if needs.shell or ("bash" in needs.tools and not needs.bash_is_optional):
            why = needs.shell or "the agent has bash"
            raise PrerequisiteError(f"{error}\nA shell is needed because {why}. {_WITHOUT_DOCKER}") from error
        if options.sandbox:
            raise PrerequisiteError(f"{error}\nOr leave out --sandbox, since no shell is needed.") from error
        observer.warn("Docker is not available. No shell is needed, so the agent works in a temporary folder.")
        return FOLDER
    return named


def _allowed_hosts(options: SandboxOptions, provider: str) -> tuple[str, ...]:
    hosts = read_allowed_hosts(options.allow_hosts)
    if hosts and options.allow_network:
        raise InputError("--allow-network opens every host, and --allow-host only those named. Pass one or the other.")
    if hosts and provider not in (CONTAINER, FOLDER):
        raise InputError(f"--allow-host needs the default sandbox. Leave out --sandbox {options.sandbox}.")
    return hosts


def _with_skill_setup(images: Images, base: str, config: Config, arm: Arm, inputs: Inputs, suite: Suite | None) -> str:
    """Runs the config's `skill_setup` in the skills under test, and elsewhere installs the packages declared."""
    commands = {skill.name: config.sandbox.skill_setup or declared_setup(config, skill, suite) for skill in arm.skills}
    commands |= {skill.name: declared_setup(config, skill, suite) for skill in arm.companions}
    if arm.subject and arm.has_plugin_files and (plugin := arm.subject.plugin or arm.subject.enclosing_plugin):
        commands[PLUGIN_FOLDER] = declared_setup(config, plugin, suite)
    if not (commands := {folder: own for folder, own in commands.items() if own}):
        return base
    entries = [file_entry(f"{SKILLS}/{path}", inputs.source(file), file) for path, file in arm.files.items()]
    try:
        return images.with_skill_setup(base, commands, entries)
    except PrerequisiteError as error:
        if config.sandbox.skill_setup:
            raise
        raise PrerequisiteError(
            f"{error}\nThe commands install the packages that the skill declares. To run without them, put "
            f"`skill_setup = []` under [skill_eval.sandbox] in {config.source or config.folder / CONFIG_FILE}."
        ) from error


def _require_pushed_image(wanted: Sandbox, provider: str, file: Path | None) -> None:
    """Other providers cannot see the images of the local engine."""
    if wanted.dockerfile or wanted.skill_setup or wanted.packages != Packages() or not (wanted.image or file):
        raise InputError(
            f"--sandbox {provider} cannot use images built on this machine. Push one that has all the suite needs, "
            f"and name it with --image, or pass the provider's own file as --sandbox {provider}:FILE."
        )


def _wanted(config: Config, options: SandboxOptions) -> Sandbox:
    image = options.image
    return config.sandbox.model_copy(update={"image": image, "dockerfile": None}) if image else config.sandbox


def _existing(file: str) -> Path | None:
    if file and not Path(file).is_file():
        raise InputError(f"--sandbox names {file}, which is not a file.")
    return Path(file).resolve() if file else None
