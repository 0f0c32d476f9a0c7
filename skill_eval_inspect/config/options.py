"""What one command asks for, on top of the skill's config."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from skill_eval_inspect.config.settings import AgentName, Delivery
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.records.gates import Gates


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each field is the flag of the same name. The defaults are those of `validate`."""

    tier: Literal["small", "large"] = "large"
    baseline: bool = True
    epochs: int = 3
    against: str | None = None
    cases: tuple[str, ...] = ()
    provider: str | None = None
    model: str | None = None
    grader_model: str | None = None
    votes: int = 1
    agent: AgentName | None = None
    delivery: Delivery | None = None
    tools: tuple[str, ...] = ()
    sandbox: str | None = None
    image: str | None = None
    allow_network: bool = False
    allow_build: bool = False
    concurrency: int = 64
    max_cost: float | None = None
    iteration: int | None = None
    fresh: bool = False
    resume: bool = False
    record: bool = False
    neighbors: Path | None = None
    rounds: int = 5
    apply: bool = False
    debug: bool = False
    gates: Gates = field(default_factory=Gates)
    """Laid over the config's."""

    def __post_init__(self) -> None:
        bounds = {"epochs": (self.epochs, 1000), "votes": (self.votes, 15), "concurrency": (self.concurrency, 1024)}
        for name, (value, most) in (bounds | {"rounds": (self.rounds, 100)}).items():
            if not 1 <= value <= most:
                raise InputError(f"--{name} must be from 1 to {most}, not {value}.")
        if self.votes % 2 == 0:
            raise InputError(f"--votes must be odd, so that there is always a majority; {self.votes} is not.")
        if self.max_cost is not None and not self.max_cost > 0:
            raise InputError(f"--max-cost must be more than 0 dollars, not {self.max_cost}.")
        if self.iteration is not None and self.iteration < 0:
            raise InputError(f"--iter must not be negative, as {self.iteration} is.")
        if self.gates.min_lift is not None and not (self.baseline or self.against):
            raise InputError("--min-lift needs a baseline. Use `validate`, or pass --against.")
        if self.record and self.cases:
            raise InputError("--record needs the whole suite. Drop --case.")

    def gates_over(self, configured: Gates) -> Gates:
        return configured.model_copy(update=self.gates.model_dump(exclude_defaults=True))
