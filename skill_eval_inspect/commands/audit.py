"""`audit`: finds what makes a suite unfair or unable to fail, and offers the edits."""

from collections.abc import Sequence
from pathlib import Path

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.authoring.applying import apply_edits, gather
from skill_eval_inspect.authoring.audit_report import AUDIT_FILE, AuditFinding, AuditReport
from skill_eval_inspect.authoring.describing import describe_skills
from skill_eval_inspect.authoring.questions import Asker
from skill_eval_inspect.authoring.repairs import Repairer
from skill_eval_inspect.authoring.review import SuiteReview, cases_to_review, review_suite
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
from skill_eval_inspect.suite.cases import Case, Suite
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
    suite = load_suite(config)
    if options.apply and numbers_of(config.workspace, "audit"):
        folder = find_folder(config.workspace, "audit", options.iteration)
        if not (folder / AUDIT_FILE).exists():
            raise InputError(f"The audit in {located(folder)} did not finish. Run it again without --apply.")
        report = read_model(AuditReport, folder / AUDIT_FILE)
        observer.say(f"This is the audit stored in {located(folder)}. For a new one, drop --apply.")
        if report.applied:
            return report.model_copy(update={"rewrites": (), "copies": ()})
    else:
        cases = select_cases(suite, options)
        asker, no_review = None, _NO_REVIEW
        try:
            asker = Asker(config, options, observer, ledger) if use_model else None
        except PrerequisiteError as error:
            no_review += f" {error}"
        folder = claim_folder(config.workspace, "audit", options.iteration)
        report = yield from _audit(config, suite, cases, options, observer, asker, folder)
        if not asker:
            report = report.model_copy(update={"skipped": (*report.skipped, no_review)})
        write_atomically(folder / AUDIT_FILE, report.model_dump_json(indent=2))
    if options.apply:
        apply_edits(report, config, suite)
        report = report.model_copy(update={"applied": True})
        write_atomically(folder / AUDIT_FILE, report.model_dump_json(indent=2))
    return report


def _audit(
    config: Config,
    suite: Suite,
    cases: Sequence[Case],
    options: Options,
    observer: Observer,
    asker: Asker | None,
    folder: Path,
) -> Job[AuditReport]:
    subject, runnable = load_subject(config), [case for case in cases if not case.blocked]
    try:
        trials = yield from run_trials(config, subject, runnable, options, observer, folder)
    except PrerequisiteError as error:
        trials = Trials(failure=str(error))
    reviewed, review = cases_to_review(runnable, config, subject, suite), SuiteReview()
    if asker and reviewed:
        observer.say(f"{subject.name}: {asker.model} is reviewing {counted(len(reviewed), 'case')}.")
        skill_text = describe_skills(config, subject, suite)
        review = yield from review_suite(asker, subject, skill_text, suite, reviewed, folder)

    repairer = Repairer(config)
    found, rewrites, copies = gather([r for one in reviewed for r in repairer.repairs(one, review.of(one))], config)
    found += [AuditFinding.about(case, "cannot_run", case.blocked) for case in cases if case.blocked]
    found += [finding for case in runnable for finding in trial_findings(case, trials, config)]
    order: dict[CaseId | None, int] = {case.id: position for position, case in enumerate(cases)}
    found.sort(key=lambda finding: order[finding.case_id])
    for part in review.not_exercised:
        message = f"No case exercises this: {part}"
        found.append(AuditFinding(level="warning", kind="not_exercised", place=located(suite.source), message=message))

    unfinished = {"Not every setup and check was tried.": trials.failure, "The review is not whole.": review.failure}
    faults = [f"{what} {why}" for what, why in unfinished.items() if why]
    return AuditReport(
        skill=subject.name,
        cases=len(cases),
        solutions=sum(case.solution is not None for case in cases),
        model=asker.model if asker else None,
        cost_usd=asker.usage.cost_usd if asker else None,
        findings=tuple(found),
        skipped=(*faults, *untried_checks(runnable, config)),
        complete=not faults,
        rewrites=tuple(rewrites),
        copies=tuple(copies),
    )
