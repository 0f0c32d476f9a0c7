"""Tries each case's checks with no model: on an agent that does nothing, and on the case's solution."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from skill_eval_inspect.authoring.audit_report import AuditFinding
from skill_eval_inspect.checks.assertions import Assertion, Claim
from skill_eval_inspect.checks.content_checks import ContentCheck, Regex
from skill_eval_inspect.checks.file_checks import FileUnchanged
from skill_eval_inspect.checks.tool_checks import ToolOrder, ToolUsed
from skill_eval_inspect.checks.tools import canonical_tool
from skill_eval_inspect.config.options import EvalOptions
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.engine.jobs import Batch, Job, RunResult
from skill_eval_inspect.engine.staging import SETUP_FAILED
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.plan.plan import planned
from skill_eval_inspect.plan.specs import RunSpec
from skill_eval_inspect.records.ids import WITH_SKILL, CaseId
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.skill.skill import Subject
from skill_eval_inspect.suite.cases import Case, Suite
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.quoting import quoted
from skill_eval_inspect.text.shortening import clip

_OUTPUT_CHARACTERS = 600


@dataclass
class Trials:
    """The runs of one set of cases, by case."""

    idle: dict[CaseId, RunResult] = field(default_factory=dict)
    """With the baseline's workspace, and an agent that does nothing."""
    solved: dict[CaseId, RunResult] = field(default_factory=dict)
    """With the skill installed, and the case's solution in place of an agent."""
    failure: str | None = None
    """Why some runs are missing, through no fault of their cases."""


def run_trials(
    config: Config, subject: Subject, cases: Sequence[Case], options: EvalOptions, observer: Observer, folder: Path
) -> Job[Trials]:
    """Leaves out the cases that have nothing to try, and the assertions that need a grader."""
    trials = Trials()
    checked = [case.model_copy(update={"assertions": _checks_of(case)}) for case in cases]
    if not (worth_trying := {case.id: case for case in checked if case.assertions or case.setup or case.solution}):
        return trials
    if not any(case.solution for case in cases):
        # Nothing will run in the skill's arm, so its image need not be built.
        config = config.model_copy(update={"sandbox": config.sandbox.model_copy(update={"skill_setup": ()})})
    suite = Suite(source=config.suite or config.folder, cases=tuple(worth_trying.values()))
    options = replace(options, baseline=True, against=None, cases=(), tags=())
    store = Store(folder / "files")
    with planned(config, subject, suite, options, observer, solutions=True) as plan:
        plan.inputs.copy_to(store)
    specs = [spec for spec in plan.specs if _is_worth_running(spec, worth_trying[spec.case_id])]

    def finished(spec: RunSpec, result: RunResult) -> str:
        error = result.record.error
        if error and not error.startswith(SETUP_FAILED):
            trials.failure = error
        else:
            (trials.solved if spec.id.arm == WITH_SKILL else trials.idle)[spec.case_id] = result
        return "error" if error else "tried with no model"

    stopped = yield Batch(skill=subject.name, folder=folder, store=store, specs=specs, finished=finished)
    if len(trials.idle) + len(trials.solved) < len(specs):
        trials.failure = stopped or trials.failure
    return trials


def trial_findings(case: Case, trials: Trials, config: Config) -> Iterator[AuditFinding]:
    if idle := trials.idle.get(case.id):
        yield from _idle_findings(case, idle)
    # A setup that fails would fail the solution too, and is reported once.
    if (solved := trials.solved.get(case.id)) and not (idle and idle.record.error):
        yield from _solution_findings(case, solved, config)


def untried_checks(cases: Sequence[Case], config: Config) -> Iterator[str]:
    """Says which checks no solution was tried on."""
    if unsolved := [str(case.id) for case in cases if _checks_of(case) and not case.solution]:
        yield f'Nothing shows that the checks can pass in case {listing(unsolved, 10)}. Add a "solution".'
    for case in cases:
        if checks := _beyond_the_solution(case, config):
            labels = listing(quoted(check.label) for check in checks)
            yield f"The solution of case {case.id} gives no answer or tool call on which to try {labels}."


def _idle_findings(case: Case, result: RunResult) -> Iterator[AuditFinding]:
    """A setup that fails, and each check that asks for work yet passes when none is done."""
    if result.record.error:
        yield AuditFinding.about(case, "setup_fails", result.record.error)
        return
    for check, verdict in zip(_checks_of(case), result.record.grading.expectations, strict=True):
        if verdict.passed and not _is_guard(check):
            yield AuditFinding.about(
                case,
                "passes_on_nothing",
                f"{quoted(check.label)} passes when the agent does nothing ({_short(verdict.evidence)}). Make it "
                'depend on the work. If it only guards against damage, test for the damage and add "negate": true.',
            )


def _solution_findings(case: Case, result: RunResult, config: Config) -> Iterator[AuditFinding]:
    """Each command of the solution that fails, and each check that the solution does not pass."""
    if failure := result.record.error or failed_command(result):
        yield AuditFinding.about(case, "solution_fails", f"The solution did not run to its end: {failure}")
    beyond = _beyond_the_solution(case, config)
    for check, verdict in zip(_checks_of(case), result.record.grading.expectations, strict=False):
        if not verdict.passed and check not in beyond:
            message = f"The solution fails {quoted(check.label)} ({_short(verdict.evidence)}). Correct one of the two."
            yield AuditFinding.about(case, "solution_fails", message)


def failed_command(result: RunResult) -> str | None:
    steps = result.left.snapshot.steps if result.left else ()
    failed = next((step for step in steps if step.failed and step.command), None)
    return f"{quoted(failed.command)} failed: {_short(failed.output)}" if failed else None


def _beyond_the_solution(case: Case, config: Config) -> list[Assertion]:
    """The checks that look at what the case's solution does not give: an answer, a later turn, or a tool's call."""
    if not (solution := case.solution):
        return []
    tools = {"bash", *map(canonical_tool, case.mocks)} if solution.commands else set()
    if solution.answer is not None:
        tools.add(config.artifact.tool_name)

    def is_beyond(check: Assertion) -> bool:
        if isinstance(check, ToolUsed | ToolOrder):
            return any(call.tool not in tools for call in (check.tools if isinstance(check, ToolOrder) else [check]))
        if not isinstance(check, ContentCheck) or check.path or check.target == "files":
            return False
        return solution.answer is None or check.target in ("trace", "mock_calls") or (check.turn or 1) > 1

    return [check for check in _checks_of(case) if is_beyond(check) and not _is_guard(check)]


def _is_worth_running(spec: RunSpec, case: Case) -> bool:
    return bool(case.solution if spec.id.arm == WITH_SKILL else case.assertions or case.setup)


def _checks_of(case: Case) -> tuple[Assertion, ...]:
    return tuple(assertion for assertion in case.assertions if not isinstance(assertion, Claim))


def _is_guard(check: Assertion) -> bool:
    """Whether the check says what must not happen, so that doing nothing rightly passes it."""
    asks_for_none = (isinstance(check, ToolUsed) and not check.least) or (isinstance(check, Regex) and check.count == 0)
    return check.negate or asks_for_none or isinstance(check, FileUnchanged)


def _short(text: str) -> str:
    return " ".join(clip(text, _OUTPUT_CHARACTERS).split())
