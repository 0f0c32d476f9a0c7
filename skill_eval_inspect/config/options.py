"""What one command asks for, on top of the skill's config.

Each field is the flag of the same name. Code takes the narrowest of these classes that has what it uses, and `Options`
is all of them.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

from skill_eval_inspect.config.choices import AgentChoice, Delivery, Effort
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.records.gates import Gates

_Tier = Literal["small", "large"]


@dataclass(frozen=True, kw_only=True)
class RunnerOptions:
    """How many runs are made at once, and within what budget."""

    concurrency: int = 64
    max_cost: float | None = None
    debug: bool = False


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """Which models work and grade."""

    tier: _Tier = "large"
    provider: str | None = None
    model: str | None = None
    grader_model: str | None = None


@dataclass(frozen=True, kw_only=True)
class SandboxOptions(RunnerOptions):
    """Where the agent works, and what it may reach."""

    sandbox: str | None = None
    image: str | None = None
    allow_network: bool = False
    allow_hosts: tuple[str, ...] = ()
    allow_build: bool = False


@dataclass(frozen=True, kw_only=True)
class ResultOptions:
    """Which stored result a command works on, and what it must reach."""

    iteration: int | None = None
    gates: Gates = field(default_factory=Gates)
    """Laid over the config's."""

    def gates_over(self, configured: Gates) -> Gates:
        return configured.model_copy(update=self.gates.model_dump(exclude_defaults=True))


@dataclass(frozen=True, kw_only=True)
class GradeOptions(RunnerOptions, ModelOptions, ResultOptions):
    """Those of `grade`."""

    cases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    votes: int | None = None
    """1 by default; `grade` keeps the iteration's."""
    prefer: bool = False


@dataclass(frozen=True, kw_only=True)
class AgentOptions(SandboxOptions, ModelOptions, ResultOptions):
    """Those of every command that runs an agent."""

    agent: AgentChoice | None = None
    effort: Effort | None = None
    epochs: int | Literal["auto"] = 3
    resume: bool = False


@dataclass(frozen=True, kw_only=True)
class EvalOptions(AgentOptions, GradeOptions):
    """Those of `iterate`, `validate` and `run`."""

    baseline: bool = True
    against: str | None = None
    delivery: Delivery | None = None
    tools: tuple[str, ...] = ()
    max_epochs: int = 8
    fresh: bool = False
    record: bool = False

    def gates_of_run(self, configured: Gates) -> Gates:
        """The config's gates are set for the large model, so `iterate` has only those of its own flags."""
        return self.gates_over(configured if self.tier == "large" else Gates())


@dataclass(frozen=True, kw_only=True)
class TriggerOptions(AgentOptions):
    """Those of `trigger` and `tune`."""

    neighbors: Path | None = None
    rounds: int = 5
    apply: bool = False


@dataclass(frozen=True, kw_only=True)
class Options(EvalOptions, TriggerOptions):
    """Each field is the flag of the same name. The defaults are those of `validate`."""

    def __post_init__(self) -> None:
        choices = {"tier": _Tier, "agent": AgentChoice, "delivery": Delivery, "effort": Effort}
        for name, allowed in choices.items():
            if (given := getattr(self, name)) not in (None, *get_args(allowed)):
                raise InputError(f"{name} must be one of {', '.join(get_args(allowed))}, not {given!r}.")
        for name in ("cases", "tags", "tools", "allow_hosts"):
            if isinstance(given := getattr(self, name), str) or not all(isinstance(item, str) for item in given):
                raise InputError(f'{name} must be a tuple of texts, such as ("1",), not {given!r}.')
        bounds = {
            "epochs": (None if self.epochs == "auto" else self.epochs, 1000),
            "max-epochs": (self.max_epochs, 100),
            "votes": (self.votes, 15),
            "concurrency": (self.concurrency, 1024),
            "rounds": (self.rounds, 100),
        }
        for name, (value, most) in bounds.items():
            if value is not None and not (isinstance(value, int) and 1 <= value <= most):
                raise InputError(f"--{name} must be from 1 to {most}, not {value!r}.")
        if self.votes is not None and self.votes % 2 == 0:
            raise InputError(f"--votes must be odd, so that there is always a majority; {self.votes} is not.")
        if self.max_cost is not None and not self.max_cost > 0:
            raise InputError(f"--max-cost must be more than 0 dollars, not {self.max_cost}.")
        if self.iteration is not None and self.iteration < 0:
            raise InputError(f"--iter must not be negative, as {self.iteration} is.")
        comparing = {
            "--min-lift": self.gates.min_lift is not None,
            "--prefer": self.prefer,
            "--epochs auto": self.epochs == "auto" and not self.gates.no_regression,
        }
        for flag, is_set in comparing.items():
            if is_set and not (self.baseline or self.against):
                raise InputError(f"{flag} needs a baseline. Use `validate`, or pass --against.")
        if self.record and (self.cases or self.tags):
            raise InputError("--record needs the whole suite. Drop --case and --tag.")
