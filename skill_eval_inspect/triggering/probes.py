"""Turns queries into run specs for the runner, and keeps their outcomes in one `trigger-N` or `tune-N` folder."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from skill_eval_inspect.agents.assignment import AgentInput
from skill_eval_inspect.config.settings import Limits
from skill_eval_inspect.engine.jobs import Batch, Job, RunResult, answer_to
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import fingerprint
from skill_eval_inspect.models.providers import check_access
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.plan.arms import Arm
from skill_eval_inspect.plan.folders import resume_or_claim
from skill_eval_inspect.plan.specs import AgentWork, Probing, RunSpec, question_spec
from skill_eval_inspect.records.ids import RunId
from skill_eval_inspect.records.manifest import timestamp
from skill_eval_inspect.records.snapshot import File
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.sandboxes.config import SandboxConfig
from skill_eval_inspect.skill.skill import with_description
from skill_eval_inspect.text.counting import counted
from skill_eval_inspect.text.quoting import located
from skill_eval_inspect.triggering.journal import Journal, JournalEntry
from skill_eval_inspect.triggering.metrics import ProbeOutcome
from skill_eval_inspect.triggering.search import QueryRepeats
from skill_eval_inspect.triggering.setup import ProbeSetup
from skill_eval_inspect.triggering.splits import SplitQuery

if TYPE_CHECKING:
    from skill_eval_inspect.models.calls import Generate

PROBE_SECONDS = 180
_COMMAND_SECONDS = 30


@contextmanager
def open_probes(
    setup: ProbeSetup, kind: str, queries: Sequence[SplitQuery], cap: float | None, observer: Observer
) -> Iterator["ProbeSession"]:
    """Works in a new `<kind>-N` folder or, under `--resume`, in the one that was left unfinished."""
    arm, options, workspace = setup.arm, setup.options, setup.config.workspace
    check_access(arm.model)
    setup.check(kind, cap, observer)
    sandbox = setup.sandbox(observer)
    folder = resume_or_claim(workspace, kind, options.iteration, resume=options.resume)
    with Iteration(folder).locked():
        probes = ProbeSession(setup, sandbox, folder)
        tools = setup.config.agent.tools
        inputs = fingerprint(
            arm.files, arm.model, arm.effort, arm.agent, tools, sandbox.identity, queries, setup.epochs
        )
        before = probes.journal.get("inputs").inputs
        if before != inputs and (before or (folder / f"{kind}.json").exists()):
            raise InputError(
                f"{located(folder)} cannot be resumed, because the skill, its neighbours, the queries, or the "
                "flags or settings for the model, agent, sandbox or epochs changed. "
                "Restore them, or drop --resume to start anew."
            )
        probes.journal.add(JournalEntry(key="inputs", inputs=inputs))
        setup.inputs.copy_to(Store(folder / "files"))
        yield probes


class ProbeSession:
    def __init__(self, setup: ProbeSetup, sandbox: SandboxConfig, folder: Path) -> None:
        self.journal = Journal(folder)
        self.folder = folder
        self.stopped: str | None = None
        """Why the command ended early, if it did."""
        self.sent = 0
        self._errors: list[str] = []
        self._setup = setup
        self._sandbox = sandbox
        self._store = Store(folder / "files")
        self._arm_with = cache(self._make_arm)

    def send(self, name: str, trials: Sequence[QueryRepeats]) -> Job[list[list[ProbeOutcome]]]:
        """Each trial's probes. Those that the journal has are not sent again."""
        specs = [
            spec.at_epoch(repeat)
            for number, trial in enumerate(trials, 1)
            for spec in [self._spec(name, number, trial)]
            for repeat in range(1, trial.repeats + 1)
            if not self.journal.get(_key(name, trial, repeat)).probe
        ]

        def finished(spec: RunSpec, result: RunResult) -> str:
            if (fired := result.record.skill_loaded) is None:
                self._errors.append(result.record.error or "")
                return "unknown"
            key = _key(name, trials[int(spec.sample) - 1], spec.id.epoch)
            self.journal.add(JournalEntry(key=key, probe=ProbeOutcome(fired, result.skills_loaded)))
            return "fired" if fired else "silent"

        self.sent += sum(trial.repeats for trial in trials)
        self.stopped = yield Batch(
            skill=self._setup.subject.name,
            folder=self.folder,
            store=self._store,
            specs=specs,
            finished=finished,
            charged=self.journal.add_call,
        )
        return self.outcomes(name, trials)

    def outcomes(self, name: str, trials: Sequence[QueryRepeats]) -> list[list[ProbeOutcome]]:
        """What is known so far. A probe that has not finished is unknown."""
        return [
            [self.journal.get(_key(name, trial, n)).probe or ProbeOutcome(None) for n in range(1, trial.repeats + 1)]
            for trial in trials
        ]

    def propose(self, name: str, ask: Callable[["Generate"], Awaitable[list[str]]]) -> Job[list[str]]:
        """Asks for new descriptions, unless the journal has them. Raises StoppedError if no answer can be had."""
        if (proposed := self.journal.get(name).proposed) is None:
            setup = self._setup
            question = question_spec(name, setup.arm.model, setup.config.pricing, ask)
            answer = yield from answer_to(question, setup.subject.name, self.folder, self.journal.add_call)
            proposed = tuple(cast(list[str], answer))
            self.journal.add(JournalEntry(key=name, proposed=proposed))
        return list(proposed)

    def shared_fields(self) -> dict[str, Any]:
        """The fields that the results of `trigger` and `tune` share."""
        setup = self._setup
        return {
            "skill_name": setup.subject.name,
            "skill_path": str(setup.config.folder),
            "model": setup.arm.model,
            "agent": setup.arm.agent,
            "timestamp": timestamp(),
            "epochs": setup.epochs,
            "complete": not (self._errors or self.stopped),
            "stopped": self.stopped,
            "spent": self.journal.spent,
            "neighbors": tuple(sorted(skill.name for skill in setup.arm.companions)),
            "folder": str(self.folder),
        }

    def error_notes(self) -> list[str]:
        return [
            f"{counted(times, 'probe')} ended in an error, which counts neither as a miss nor as silence: {error}"
            for error, times in Counter(self._errors).most_common(3)
        ]

    def _spec(self, name: str, number: int, trial: QueryRepeats) -> RunSpec:
        config, arm = self._setup.config, self._arm_with(trial.description)
        seconds = min(PROBE_SECONDS, config.limits.seconds)
        command_seconds = min(_COMMAND_SECONDS, config.limits.command_seconds)
        given = AgentInput(
            agent=arm.agent,
            prompt=trial.query.prompt,
            delivery=arm.delivery,
            skills=arm.skills,
            others=arm.companions,
            tools=tuple(tool for tool in config.agent.tools if tool != "bash" or self._sandbox.has_shell),
            skill_tool=True,
            bare=True,
            has_plugin_files=arm.has_plugin_files,
            effort=arm.effort,
            plugin=arm.plugin.name if arm.plugin else None,
            command_seconds=command_seconds,
        )
        limits = Limits(seconds=seconds, command_seconds=command_seconds)
        return RunSpec(
            id=RunId(f"{name}/{number}", arm.name, 1),
            task=name,
            sample=str(number),
            model=arm.model,
            helper_model=arm.model,
            effort=arm.effort,
            pricing=config.pricing,
            work=AgentWork(input=given, sandbox=self._sandbox, limits=limits, skill_files=arm.files),
            goal=Probing(trial.query.should_trigger),
            expected_cost=self._probe_cost,
        )

    @cached_property
    def _probe_cost(self) -> float:
        return self._setup.plan(1).cost_usd or 0

    def _make_arm(self, description: str | None) -> Arm:
        """The arm whose skill has this description. None leaves the skill as it is written."""
        arm = self._setup.arm
        if description is None:
            return arm
        skill, entry = arm.skills[0], f"{arm.skills[0].name}/SKILL.md"
        written = arm.files[entry]
        text = with_description(self._store.path(str(written.digest)).read_bytes().decode(), description).encode()
        changed = File(self._store.add(text), len(text))
        assert arm.subject
        skills = (skill.model_copy(update={"description": description}),)
        return replace(
            arm,
            subject=arm.subject.model_copy(update={"skills": skills}),
            # A plugin that is staged whole holds a second copy of the file.
            files={path: changed if file == written else file for path, file in arm.files.items()},
        )


def _key(name: str, trial: QueryRepeats, repeat: int) -> str:
    return f"{name}/{fingerprint(trial.description, trial.query)}/{repeat}"
