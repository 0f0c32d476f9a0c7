"""`audit`: finds what makes a suite unfair or unable to fail, and offers the edits."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import cast

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.authoring.applying import apply_edits, gather
from skill_eval_inspect.authoring.audit_report import AUDIT_FILE, AuditFinding, AuditReport
from skill_eval_inspect.authoring.describing import describe_skills
from skill_eval_inspect.authoring.questions import Answers, ask_together, usable_model
from skill_eval_inspect.authoring.repairs import Repairer
from skill_eval_inspect.authoring.review import (
    CASES_PER_QUESTION,
    CaseReview,
    CaseUnderReview,
    cases_to_review,
    find_unexercised,
    review_cases,
)
from skill_eval_inspect.authoring.trials import Trials, run_trials, trial_findings, untried_checks
from skill_eval_inspect.config.options import Options
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.engine.jobs import Job
from skill_eval_inspect.errors import InputError, PrerequisiteError
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.plan.folders import claim_folder, find_folder, numbers_of
from skill_eval_inspect.plan.plan import select_cases
from skill_eval_inspect.records.ids import CaseId
from skill_eval_inspect.records.loading import read_model
from skill_eval_inspect.skill.skill import Subject
from skill_eval_inspect.suite.cases import Suite
from skill_eval_inspect.suite.loading import load_subject, load_suite
from skill_eval_inspect.text.counting import counted
from skill_eval_inspect.text.quoting import located

_NO_REVIEW = (
    "A model's review was skipped: baseline prompts, assertions that only the skill can meet, missing inputs, "
    "compound assertions and what no case exercises."
)


def audit_suite(
    config: Config, options: Options, observer: Observer, ledger: Ledger, *, use_model: bool = True
) -> Job[AuditReport]:
    """Under `options.apply`, writes the edits of the newest audit, and makes an audit only if there has been none."""
    subject, suite = load_subject(config), load_suite(config)
    if options.apply and numbers_of(config.workspace, "audit"):
        file = find_folder(config.workspace, "audit", options.iteration) / AUDIT_FILE
        if not file.exists():
            raise InputError(f"The audit in {located(file.parent)} did not finish. Run it again without --apply.")
        report = read_model(AuditReport, file)
        observer.say(f"This is the audit stored in {located(file.parent)}. For a new one, drop --apply.")
        if report.applied:
            return report.model_copy(update={"rewrites": (), "copies": ()})
    else:
        file = claim_folder(config.workspace, "audit", options.iteration) / AUDIT_FILE
        report = yield from _audit(config, subject, suite, options, observer, ledger, file.parent, use_model)
        write_atomically(file, report.model_dump_json(indent=2))
    if options.apply:
        apply_edits(report, config, suite)
        report = report.model_copy(update={"applied": True})
        write_atomically(file, report.model_dump_json(indent=2))
    return report


def _audit(
    config: Config,
    subject: Subject,
    suite: Suite,
    options: Options,
    observer: Observer,
    ledger: Ledger,
    folder: Path,
    use_model: bool,
) -> Job[AuditReport]:
    cases = select_cases(suite, options)
    runnable = [case for case in cases if not case.blocked]
    model, no_review = None, _NO_REVIEW
    try:
        model = usable_model(config, options, observer, ledger) if use_model and runnable else None
    except PrerequisiteError as error:
        no_review += f" {error}"
    try:
        trials = yield from run_trials(config, subject, runnable, options, observer, folder)
    except PrerequisiteError as error:
        trials = Trials(stopped=str(error))
    reviewed = cases_to_review(runnable, config, subject, suite)
    answers = Answers()
    if model:
        observer.say(f"{subject.name}: {model} is reviewing {counted(len(reviewed), 'case')}.")
        answers = yield from _review(reviewed, model, config, subject, suite, folder)
    reviews = _reviews_by_case(reviewed, answers)

    repairer = Repairer(config)
    repairs = [r for one in reviewed for r in repairer.repairs(one, reviews.get(one.case.id, CaseReview(case=0)))]
    found, rewrites, copies = gather(repairs, config)
    found += [AuditFinding.about(case, "cannot_run", case.blocked) for case in cases if case.blocked]
    found += [finding for case in runnable for finding in trial_findings(case, trials, config)]
    order: dict[CaseId | None, int] = {case.id: position for position, case in enumerate(cases)}
    found.sort(key=lambda finding: order[finding.case_id])
    for part in cast(list[str], answers.by_name.get("coverage", [])):
        message = f"No case exercises this: {part}"
        found.append(AuditFinding(level="warning", kind="not_exercised", place=located(suite.source), message=message))

    unfinished = {"Not every setup and check was tried.": trials.stopped, "The review is not whole.": answers.failure}
    faults = [f"{what} {why}" for what, why in unfinished.items() if why]
    skipped = [*faults, *untried_checks(runnable, config)]
    return AuditReport(
        skill=subject.name,
        cases=len(cases),
        solutions=sum(case.solution is not None for case in cases),
        model=model,
        findings=tuple(found),
        skipped=tuple(skipped if model else [*skipped, no_review]),
        complete=not faults,
        rewrites=tuple(rewrites),
        copies=tuple(copies),
    )


def _review(
    reviewed: Sequence[CaseUnderReview], model: str, config: Config, subject: Subject, suite: Suite, folder: Path
) -> Job[Answers]:
    skill_text = describe_skills(config, subject, suite)
    questions = {
        name: partial(review_cases, subject=subject, skill_text=skill_text, cases=group)
        for name, group in _groups(reviewed).items()
    }
    coverage = partial(find_unexercised, skill_text=skill_text, cases=suite.cases)
    return ask_together({**questions, "coverage": coverage}, model, config, folder)


def _groups(reviewed: Sequence[CaseUnderReview]) -> dict[str, Sequence[CaseUnderReview]]:
    """The cases of each question, by the question's name."""
    starts = range(0, len(reviewed), CASES_PER_QUESTION)
    return {f"review-{number}": reviewed[at : at + CASES_PER_QUESTION] for number, at in enumerate(starts, 1)}


def _reviews_by_case(reviewed: Sequence[CaseUnderReview], answers: Answers) -> dict[CaseId, CaseReview]:
    return {
        one.case.id: review
        for name, group in _groups(reviewed).items()
        for one, review in zip(group, cast(list[CaseReview], answers.by_name.get(name, [])), strict=False)
    }
