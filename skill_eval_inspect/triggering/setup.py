"""What `trigger` and `tune` settle before any call: the skills on offer, the model and the sandbox."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from skill_eval_inspect.agents.adapters import adapter_for
from skill_eval_inspect.config.options import TriggerOptions
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import InputError, NotInvocableError
from skill_eval_inspect.models.prices import Prices, Tokens
from skill_eval_inspect.models.providers import choose_models
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.plan.arms import Arm, agent_for, skill_files, treated_arm
from skill_eval_inspect.plan.folders import folder_to_resume
from skill_eval_inspect.plan.inputs import Inputs
from skill_eval_inspect.plan.sandbox import SandboxNeeds, choose_sandboxes, shell_need
from skill_eval_inspect.reading.walking import children
from skill_eval_inspect.records.triggers import ProbePlan
from skill_eval_inspect.sandboxes.config import SandboxConfig
from skill_eval_inspect.skill.skill import Skill, Subject, read_skill
from skill_eval_inspect.skill.skill_file import skill_file_in
from skill_eval_inspect.suite.loading import load_subject
from skill_eval_inspect.suite.staged import private_paths, skill_paths
from skill_eval_inspect.text.quoting import located


@dataclass(frozen=True)
class ProbeSetup:
    config: Config
    options: TriggerOptions
    subject: Subject
    arm: Arm
    """Its companions include the neighbours."""
    inputs: Inputs
    epochs: int

    def plan(self, probes: int, *, at_most: bool = False) -> ProbePlan:
        """Prices each probe as two calls."""
        arm = self.arm
        listed = sum(len(skill.description) for skill in (*arm.skills, *arm.companions)) // 4
        tokens = Tokens(2 * (listed + adapter_for(arm.agent).prompt_tokens), 600)
        cost = Prices(self.config.pricing).charge(arm.model, tokens)
        return ProbePlan(model=arm.model, probes=probes, at_most=at_most, cost_usd=cost and cost * probes)

    def check(self, kind: str, cap: float | None, observer: Observer) -> None:
        """The checks that need no key and no Docker, which a dry run makes too."""
        Prices(self.config.pricing).check([self.arm.model], cap, observer.warn)
        folder_to_resume(self.config.workspace, kind, self.options.iteration, resume=self.options.resume)

    def sandbox(self, observer: Observer) -> SandboxConfig:
        config, arm = self.config, self.arm
        private = cache(lambda: (private_paths(config), skill_paths(config, self.subject)))
        needs = SandboxNeeds(
            # Only the agent decides whether a probe needs a shell, so the skills are left out.
            shell=shell_need([arm.holding(arm.name, None, {})], []),
            tools=set(config.agent.tools),
            withheld=lambda path: any(holds(path) for holds in private()),
            bash_is_optional=True,
        )
        return choose_sandboxes(config, self.options, [arm], self.inputs, needs, observer)[arm.name]


def probe_setup(config: Config, options: TriggerOptions, observer: Observer) -> ProbeSetup:
    subject, inputs = load_subject(config), Inputs()
    if not subject.skills:
        raise NotInvocableError(f"{located(config.folder)} has no skill, so there is no triggering to measure or tune.")
    agent, first = agent_for(config, subject, [], options, observer), subject.skills[0]
    if not any(map(adapter_for(agent).model_may_load, subject.skills)):
        setting = "allow_implicit_invocation to false" if first.model_invocable else "disable-model-invocation"
        raise NotInvocableError(
            f"{located(first.folder)} sets {setting}, so the agent never loads it by itself: "
            f"only a user who names {first.name} does. There is no triggering to measure or tune."
        )
    if options.epochs == "auto":
        raise InputError("--epochs auto compares two arms, and probes have only one. Give a number.")
    ours = {skill.name for skill in (*subject.skills, *subject.companions)}
    neighbours = {skill.name: skill for skill in _neighbours(options.neighbors) if skill.name not in ours}
    # A neighbour only competes for the query, so its SKILL.md is enough.
    files = {f"{name}/SKILL.md": inputs.file(skill.file) for name, skill in neighbours.items()}
    files |= skill_files(config, subject, None, inputs)
    offered = subject.model_copy(update={"companions": (*subject.companions, *neighbours.values())})
    arm = treated_arm(
        config, offered, files, agent, choose_models(options, config.models)[0], options.effort, "discover"
    )
    return ProbeSetup(config, options, subject, arm, inputs, options.epochs)


def _neighbours(folder: Path | None) -> list[Skill]:
    if folder is None:
        return []
    homes = (folder, *children(folder), *children(folder / "skills"))
    if not (files := [file for home in homes if (file := skill_file_in(home))]):
        raise InputError(f"--neighbors {folder} holds no skill. Give a folder whose subfolders each have a SKILL.md.")
    return [read_skill(file) for file in files]
