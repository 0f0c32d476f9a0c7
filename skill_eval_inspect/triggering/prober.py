"""Sends batches of probes, and questions for the proposer, each batch as one Inspect task."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalSample
from inspect_ai.scorer import Score
from inspect_ai.solver import TaskState

from skill_eval_inspect.agents.assignment import AgentInput
from skill_eval_inspect.engine.logs import error_of
from skill_eval_inspect.errors import StoppedError
from skill_eval_inspect.models.calls import Generate, brief
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.meter import Meter
from skill_eval_inspect.models.prices import Prices
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.reports.console import one_line
from skill_eval_inspect.running.evaluate import Evaluator
from skill_eval_inspect.running.placement import sandbox_spec
from skill_eval_inspect.running.plan import Setting
from skill_eval_inspect.running.site import Site
from skill_eval_inspect.running.tasks import skill_agent
from skill_eval_inspect.sandboxes.archive import Entry
from skill_eval_inspect.sandboxes.layout import SKILLS
from skill_eval_inspect.sandboxes.specs import FOLDER
from skill_eval_inspect.skill.skill import Skill, with_description
from skill_eval_inspect.triggering.metrics import Probe
from skill_eval_inspect.triggering.probe import probe
from skill_eval_inspect.triggering.search import Trial

T = TypeVar("T")

PROBE_SECONDS = 180


class Prober:
    def __init__(self, setting: Setting, site: Site, logs: Path, ledger: Ledger, observer: Observer) -> None:
        self.ledger = ledger
        self.sent = 0
        self.errors: list[str] = []
        self._setting = setting
        self._site = site
        self._logs = logs
        self._observer = observer
        self._meters: list[Meter] = []

    @property
    def spent(self) -> dict[str, Usage]:
        roles = dict.fromkeys(role for meter in self._meters for role in meter.usage)
        return {role: sum((meter.usage.get(role, Usage()) for meter in self._meters), Usage()) for role in roles}

    @property
    def charged(self) -> float:
        return sum(meter.charged for meter in self._meters)

    def probe(self, name: str, trials: Sequence[Trial]) -> list[list[Probe]]:
        """Each trial's probes, all in flight together."""
        setting, site = self._setting, self._site
        kits = {description: self._installed(description) for description in {trial.description for trial in trials}}
        found: list[list[Probe]] = [[] for _ in trials]
        seconds = min(PROBE_SECONDS, setting.config.limits.seconds)

        async def solve(state: TaskState) -> None:
            trial = trials[state.metadata["trial"]]
            skills, entries = kits[trial.description]
            self.ledger.check()
            result = await probe(self._assignment(trial.prompt, skills), entries, site, self._meter(), state.messages)
            state.metadata["others"], state.scores = result.others, {"fired": Score(value=bool(result.fired))}

        async def finished(sample: EvalSample) -> None:
            score, place = (sample.scores or {}).get("fired"), sample.metadata["trial"]
            if score is None:
                self.errors.append(f"It took over {seconds} s." if sample.limit else error_of(sample))
            found[place].append(Probe(bool(score.value), tuple(sample.metadata["others"])) if score else Probe(None))
            outcome = "unknown" if score is None else "fired" if score.value else "silent"
            self._observer.finished(one_line(trials[place].prompt, 60), outcome, self.ledger.spent)

        # Repeats come last, so that a budget that runs out has reached every query.
        samples = [
            Sample(
                trial.prompt,
                id=f"{place + 1}.{repeat + 1}",
                metadata={"trial": place, "image": site.image("with_skill")},
            )
            for repeat in range(max(trial.repeats for trial in trials))
            for place, trial in enumerate(trials)
            if repeat < trial.repeats
        ]
        task = Task(
            samples,
            name=name,
            solver=skill_agent(solve),
            sandbox=sandbox_spec(site, site.limits_of("with_skill", 0)),
            max_samples=site.slots,
            fail_on_error=False,
            working_limit=seconds,
        )
        self.sent += len(samples)
        self._observer.started(len(samples))
        self._evaluator().run([(task, finished)], self._logs, site.max_sandboxes)
        return [
            probes + [Probe(None)] * (trial.repeats - len(probes)) for trial, probes in zip(trials, found, strict=True)
        ]

    def consult(self, name: str, question: Callable[[Generate], Awaitable[T]]) -> T:
        """Puts a question to the proposer. Raises StoppedError if no answer can be had."""
        answers: list[T] = []
        failures: list[str] = []

        async def solve(state: TaskState) -> None:
            try:
                answers.append(await question(self._meter()))
            except Exception as error:
                failures.append(brief(error))

        async def finished(sample: EvalSample) -> None:
            pass

        self._evaluator().run([(Task([Sample(name)], name=name, solver=skill_agent(solve)), finished)], self._logs)
        if not answers:
            raise StoppedError(self.ledger.stopped or " ".join(failures))
        return answers[0]

    def outcome(self) -> dict[str, Any]:
        """The fields that `trigger` and `tune` results share."""
        setting = self._setting
        return {
            "skill_name": setting.subject.name,
            "model": setting.model,
            "agent": setting.agent,
            "timestamp": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            "epochs": setting.options.epochs,
            "complete": not (self.errors or self.ledger.stopped),
            "stopped": self.ledger.stopped,
            "spent": self.spent,
            "folder": str(self._logs.parent),
        }

    def _evaluator(self) -> Evaluator:
        setting = self._setting
        return Evaluator.connect(setting.model, {"proposer": setting.model}, setting.options, self.ledger)

    def _meter(self) -> Meter:
        self._meters.append(Meter(self.ledger, Prices(self._setting.config.pricing)))
        return self._meters[-1]

    def _installed(self, description: str | None) -> tuple[tuple[Skill, ...], list[Entry]]:
        """A probe ends when the skill is loaded, so of each skill only its SKILL.md is staged."""
        subject = self._setting.subject
        skills, texts = subject.skills, {s.name: s.file.read_bytes() for s in (*subject.skills, *subject.companions)}
        if description is not None:
            skills = (skills[0].model_copy(update={"description": description}),)
            texts[skills[0].name] = with_description(texts[skills[0].name].decode(), description).encode()
        return skills, [Entry(f"{SKILLS}/{name}/SKILL.md", text) for name, text in texts.items()]

    def _assignment(self, prompt: str, skills: tuple[Skill, ...]) -> AgentInput:
        config = self._setting.config
        return AgentInput(
            agent=self._setting.agent,
            prompt=prompt,
            delivery="discover",
            skills=skills,
            others=self._setting.subject.companions,
            tools=tuple(tool for tool in config.agent.tools if tool != "bash" or self._site.provider != FOLDER),
            skill_tool=True,
            bare=True,
            command_seconds=min(30, config.limits.command_seconds),
        )
