"""The Inspect scorers: one for evals and regradings, and one for probes."""

from collections.abc import Callable

from inspect_ai.model import ModelOutput
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer
from inspect_ai.solver import TaskState
from pydantic import JsonValue

from skill_eval_inspect.engine.active_run import ActiveRun
from skill_eval_inspect.engine.finishing import finish_run
from skill_eval_inspect.engine.jobs import RunResult
from skill_eval_inspect.engine.logs import SCORER
from skill_eval_inspect.grading.rubric import Rubric
from skill_eval_inspect.grading.scoring import grade_run
from skill_eval_inspect.plan.specs import Probing, Question, Regrading
from skill_eval_inspect.records.verdicts import Grading

RunOf = Callable[[TaskState], ActiveRun]


def scorer_for(goal: Rubric | Regrading | Probing | Question, run_of: RunOf) -> Scorer | None:
    if isinstance(goal, Question):
        return None
    return correct(run_of) if isinstance(goal, Probing) else pass_rate(run_of)


@scorer(metrics=[mean()], name=SCORER)
def pass_rate(run_of: RunOf) -> Scorer:
    """The weighted share of the case's assertions that pass. Inspect scores a run that hit a limit too."""

    async def score(state: TaskState, target: Target) -> Score:
        run = run_of(state)
        spec, goal = run.spec, run.spec.goal
        with run.logging():
            if isinstance(goal, Regrading):
                return await _grade_again(run, goal)
            assert isinstance(goal, Rubric)
            assert run.staging, "a limit cannot end a run before its first command or call"
            work = run.staging.work
            outcome = await finish_run(
                spec.key,
                goal,
                run.staging,
                state.messages,
                run.meter,
                renderer=None if work.solution else run.renderer,
                context=run.context,
            )
        state.output = ModelOutput.from_content(str(state.model), outcome.snapshot.answer)
        return score_of(outcome.grading, outcome.model_dump(mode="json"))

    return score


@scorer(metrics=[mean()])
def correct(run_of: RunOf) -> Scorer:
    """1 when the skill fired and should have, or stayed silent and should have. An unknown outcome has no score."""

    async def score(state: TaskState, target: Target) -> Score:
        run = run_of(state)
        assert isinstance(run.spec.goal, Probing)
        if run.found is None or (fired := run.found.record.skill_loaded) is None:
            return Score.unscored(explanation="The probe ended before it was known whether the skill fires.")
        return Score(value=int(fired == run.spec.goal.should_trigger), answer="fired" if fired else "silent")

    return score


async def _grade_again(run: ActiveRun, goal: Regrading) -> Score:
    earlier = goal.record.grading if goal.keep_verdicts else None
    grading = await grade_run(goal.rubric, goal.load(), run.meter, earlier)
    run.found = RunResult(
        goal.record.model_copy(update={"grading": grading, "usage": goal.record.usage | run.meter.usage})
    )
    return score_of(grading, {})


def score_of(grading: Grading, metadata: dict[str, JsonValue]) -> Score:
    marks = {True: "PASS", False: "FAIL", None: "UNDECIDED"}
    explanation = "\n\n".join(f"{marks[e.passed]}: {e.text}\n{e.evidence}" for e in grading.expectations)
    if grading.pass_rate is None:
        return Score.unscored(explanation=explanation, metadata=metadata)
    return Score(value=grading.pass_rate, explanation=explanation, metadata=metadata)
