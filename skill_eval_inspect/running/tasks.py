"""Each case as an Inspect task: its samples are the arms, and its epochs are the repeats."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass

from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalSpec
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import SampleScore, Score, Scorer, Target, grouped, mean, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import EarlyStop, LimitExceededError, suspend_working_limit
from pydantic import JsonValue

from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.engine.logs import SCORER, USAGE, Header
from skill_eval_inspect.grading.capture import closed_folders
from skill_eval_inspect.grading.judge import Judge
from skill_eval_inspect.models.calls import brief
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.meter import Meter
from skill_eval_inspect.models.prices import Prices
from skill_eval_inspect.records.ids import ArmName
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.records.verdicts import Grading
from skill_eval_inspect.running.attempt import Attempt
from skill_eval_inspect.running.inputs import Inputs
from skill_eval_inspect.running.keys import command_keys
from skill_eval_inspect.running.placement import open_workspace, sandbox_spec
from skill_eval_inspect.running.production import Production
from skill_eval_inspect.suite.cases import Case

RunId = tuple[ArmName, int]


@dataclass
class _Live:
    meter: Meter
    attempt: Attempt | None = None


class CaseTask:
    """Also the task's `EarlyStopping`, which skips a run before any sandbox is made for it."""

    def __init__(
        self, production: Production, case: Case, store: Store, ledger: Ledger, skip: Collection[RunId] = ()
    ) -> None:
        plan, manifest = production.plan, production.manifest
        own = (
            *(planned for planned in manifest.cases if planned.id == case.id),
            *(c for c in manifest.cases if c.blocked),
        )
        self.header = Header(manifest=manifest.model_copy(update={"cases": own, "recorded": None}), store=store.folder)
        self.task_id: str | None = None
        self.on_start: Callable[[], object] = lambda: None
        self._production = production
        self._scripts = production.scripts[case.id]
        self._judge = judge_for(case, plan.config, plan.inputs, plan.grader_model, plan.options.votes)
        self._ledger = ledger
        self._skip = skip
        self._live: dict[RunId, _Live] = {}
        self._thrown_away: dict[RunId, Usage] = {}

    def task(self) -> Task:
        first = self._scripts["with_skill"]
        case, epochs = first.case, first.plan.options.epochs
        samples = [
            Sample(
                script.assignment.prompt,
                id=arm,
                # A compose file can name the arm's image as ${SAMPLE_METADATA_IMAGE}.
                metadata={"arm": arm, "image": script.site.image(arm)},
                sandbox=sandbox_spec(script.site, self._production.sandbox_of(arm)),
            )
            for arm, script in self._scripts.items()
        ]
        return Task(
            samples,
            name=case.slug,
            version=first.key,
            solver=skill_agent(self._solve),
            scorer=pass_rate(self._score),
            metrics=[grouped(mean(), "arm", all=False)],
            cleanup=self._clean_up,
            epochs=epochs,
            max_samples=len(samples) * epochs,
            fail_on_error=False,
            turn_limit=case.limits.turns,
            token_limit=case.limits.tokens,
            working_limit=case.limits.seconds,
            early_stopping=self,
            metadata={"skill_eval": self.header.model_dump(mode="json")},
        )

    async def _solve(self, state: TaskState) -> None:
        run = _id(state)
        script = self._scripts[run[0]]
        with suspend_working_limit():
            await self._ledger.admit_run()
        live = self._live[run] = _Live(Meter(self._ledger, Prices(script.plan.config.pricing)))
        workspace = await open_workspace(script.site, closed_folders(script.named_paths))
        live.attempt = Attempt(script, workspace, Store(self.header.store), live.meter)
        await live.attempt.solve(state.messages)

    async def _score(self, state: TaskState) -> Score:
        attempt = self._live[_id(state)].attempt
        assert attempt, "a limit cannot end a run before its first command or call"
        outcome = await attempt.score(state.messages, self._judge)
        state.output = ModelOutput.from_content(str(state.model), outcome.snapshot.answer)
        return score_of(outcome.grading, outcome.model_dump(mode="json"))

    async def _clean_up(self, state: TaskState) -> None:
        run = _id(state)
        usage = {"retried": self._thrown_away[run]} if run in self._thrown_away else {}
        if live := self._live.pop(run, None):
            self._ledger.release_run(live.meter.charged)
            usage |= live.meter.usage
            if live.attempt:
                await live.attempt.stage.abandon()
        state.metadata["usage"] = USAGE.dump_python(usage)
        if usage:
            self._thrown_away[run] = sum(usage.values(), Usage())

    async def start_task(self, task: EvalSpec, samples: list[Sample], epochs: int) -> str:
        self.task_id = task.task_id
        self.on_start()
        return "skill-eval"

    async def schedule_sample(self, id: str | int, epoch: int) -> EarlyStop | None:
        return EarlyStop(id=id, epoch=epoch, reason="already recorded") if (id, epoch) in self._skip else None

    async def complete_sample(self, id: str | int, epoch: int, scores: dict[str, SampleScore]) -> None:
        pass

    async def complete_task(self) -> dict[str, JsonValue]:
        return {}


def judge_for(case: Case, config: Config, inputs: Inputs, model: str, votes: int) -> Judge:
    return Judge(case, command_keys(case, inputs), model, votes, shows_files=config.artifact.mode == "files")


def skill_agent(work: Callable[[TaskState], Awaitable[None]]) -> Solver:
    @solver(name="skill_agent")
    def factory() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            try:
                await work(state)
            except LimitExceededError:
                raise
            except Exception as error:
                state.metadata["error"] = brief(error)
                raise
            return state

        return solve

    return factory()


def pass_rate(work: Callable[[TaskState], Awaitable[Score]]) -> Scorer:
    @scorer(metrics=[mean()], name=SCORER)
    def factory() -> Scorer:
        async def score(state: TaskState, target: Target) -> Score:
            return await work(state)

        return score

    return factory()


def score_of(grading: Grading, metadata: dict[str, JsonValue]) -> Score:
    marks = {True: "PASS", False: "FAIL", None: "UNDECIDED"}
    explanation = "\n\n".join(f"{marks[e.passed]}: {e.text}\n{e.evidence}" for e in grading.expectations)
    if grading.pass_rate is None:
        return Score.unscored(explanation=explanation, metadata=metadata)
    return Score(value=grading.pass_rate, explanation=explanation, metadata=metadata)


def _id(state: TaskState) -> RunId:
    return state.metadata["arm"], state.epoch
