"""The Inspect solver: does the work of one run."""

from collections.abc import Callable

from inspect_ai.model import ChatMessage
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import LimitExceededError

from skill_eval_inspect.agents.assignment import AgentContext
from skill_eval_inspect.agents.conversation import converse
from skill_eval_inspect.engine.active_run import ActiveRun
from skill_eval_inspect.engine.jobs import RunResult
from skill_eval_inspect.engine.probing import probe
from skill_eval_inspect.engine.solutions import play_solution
from skill_eval_inspect.engine.staging import Staging
from skill_eval_inspect.errors import PrerequisiteError
from skill_eval_inspect.grading.rubric import Rubric
from skill_eval_inspect.log import log
from skill_eval_inspect.models.calls import brief
from skill_eval_inspect.plan.specs import AgentWork, Probing, Question


@solver
def skill_agent(run_of: Callable[[TaskState], ActiveRun]) -> Solver:
    """Runs the agent of an eval or a probe, or asks a question. A regrading has only its scorer."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        run = run_of(state)
        with run.logging():
            try:
                log.info("run started", model=run.spec.model)
                await _work(run, state.messages)
            except LimitExceededError as error:
                log.info("limit reached", limit=error.message)
                raise
            except Exception as error:
                log.warning("run failed", error=brief(error), exc_info=error)
                state.metadata["error"] = brief(error)
                if isinstance(error, PrerequisiteError):
                    # Every other run would lack the same thing.
                    run.gateway.stop.set(str(error))
                raise
        return state

    return solve


async def _work(run: ActiveRun, messages: list[ChatMessage]) -> None:
    work, goal = run.spec.work, run.spec.goal
    run.gateway.stop.check()
    if work and isinstance(goal, Rubric):
        await _run_agent(run, work, messages)
    elif work and isinstance(goal, Probing):
        run.found = await probe(run, work, messages)
    elif isinstance(goal, Question):
        run.found = await _ask(run, goal)


async def _run_agent(run: ActiveRun, work: AgentWork, messages: list[ChatMessage]) -> None:
    """Fills `messages` as it goes, so that they are there even when a limit ends the run."""
    staging = run.staging = await Staging.open(work, run.batch.store, run.held)
    staging.begin()
    if work.setup or work.solution:
        # A setup that fails should cost no model call.
        await staging.ready()
    if work.solution:
        await play_solution(work.solution, staging, messages)
    else:
        run.context = AgentContext(work.input, staging.workspace, staging.ready, run.meter)
        await converse(run.context, messages)


async def _ask(run: ActiveRun, question: Question) -> RunResult:
    """A failure is not raised, because Inspect would repeat a question that has had its retries."""
    try:
        return RunResult(run.blank_record, answer=await question.ask(run.meter))
    except Exception as error:
        log.warning("question failed", error=brief(error), exc_info=error)
        return RunResult(run.blank_record.model_copy(update={"error": brief(error)}))
