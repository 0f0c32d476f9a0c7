"""`init --generate`: a model drafts a skill's cases, fixtures and trigger queries."""

import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import cast

from skill_eval_inspect.authoring import starter
from skill_eval_inspect.authoring.describing import describe_skills
from skill_eval_inspect.authoring.draft_files import write_cases
from skill_eval_inspect.authoring.draft_trials import DraftSandbox, TriedCase
from skill_eval_inspect.authoring.drafting import DraftedSuite, Drafter
from skill_eval_inspect.authoring.init_report import InitReport
from skill_eval_inspect.authoring.queries import QUERIES_OF_EACH_KIND, DraftedQueries, draft_queries, write_queries
from skill_eval_inspect.authoring.questions import Asker
from skill_eval_inspect.config.options import Options
from skill_eval_inspect.config.settings import Config, Packages
from skill_eval_inspect.engine.jobs import Job
from skill_eval_inspect.errors import InputError, UnusableReplyError
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.plan.folders import claim_folder
from skill_eval_inspect.suite.loading import load_subject
from skill_eval_inspect.text.quoting import located, quoted

CORRECTION_ROUNDS = 2


def generate_suite(config: Config, options: Options, observer: Observer, ledger: Ledger) -> Job[InitReport]:
    """Nothing is written in the skill's folder, but for the logs, until the draft has been tried."""
    subject = load_subject(config)
    if not subject.skills:
        raise InputError(f"{located(config.folder)}: the plugin has no skill to draft cases from. Drop --generate.")
    skill_text = describe_skills(config, subject, None)
    asker = Asker(config, options, observer, ledger)
    folder = claim_folder(config.workspace, "draft", options.iteration)
    sandbox = DraftSandbox(config, subject, options, observer, folder)
    drafter = Drafter(config, subject, skill_text, (yield from sandbox.programs()))

    observer.say(f"{subject.name}: {asker.model} is drafting the cases and trigger queries.")
    invocable = [skill for skill in subject.skills if skill.model_invocable]
    wanted = {"queries": partial(draft_queries, skills=invocable)} if invocable else {}
    answers = yield from asker.ask({"cases": drafter.draft, **wanted}, folder)
    if not (draft := cast(DraftedSuite | None, answers.by_name.get("cases"))):
        raise UnusableReplyError(f"No suite was drafted, so nothing was written. {answers.failure}")
    packages = draft.packages if drafter.programs else Packages()
    if packages != Packages() and not starter.has_own_config(config) and not (yield from sandbox.install(packages)):
        packages = Packages()
    observer.say(f"{subject.name}: making the fixtures, and trying the checks on an agent that does nothing.")
    tried = yield from _corrected(draft, drafter, sandbox, asker, folder)

    notes = [f"The case {quoted(one.drafted.name)} was left out. {one.faults[0]}" for one in tried if one.faults]
    if not (sound := [one for one in tried if not one.faults]):
        raise UnusableReplyError("\n".join(["No drafted case could be used, so nothing was written.", *notes]))
    if sandbox.failure:
        notes.append(f"Not every case was tried; `skill-eval audit` tries them. {sandbox.failure}")
    if answers.failure:
        notes.append(f"No trigger queries were drafted; `skill-eval trigger --generate` tries again. {answers.failure}")
    queries = cast(DraftedQueries | None, answers.by_name.get("queries"))
    report = _write(config, subject.name, asker.model, sound, queries, packages)
    complete = not (answers.failure or sandbox.failure)
    outcome = {"notes": (*notes, *report.notes), "complete": complete, "cost_usd": asker.usage.cost_usd}
    return report.model_copy(update=outcome)


def _corrected(
    draft: DraftedSuite, drafter: Drafter, sandbox: DraftSandbox, asker: Asker, folder: Path
) -> Job[list[TriedCase]]:
    """Tries the cases, and has the model correct those with faults. Some may still have faults at the end."""
    tried: dict[str, TriedCase] = {}
    for corrections_left in range(CORRECTION_ROUNDS, -1, -1):
        pending = [case for case in draft.cases if case.name not in tried or tried[case.name].faults]
        tried |= {case.name: TriedCase(case, faults=drafter.faults_of(case)) for case in pending}
        readable = [case for case in pending if not tried[case.name].faults]
        tried |= {one.drafted.name: one for one in (yield from sandbox.try_cases(readable))}
        faults = {name: one.faults for name, one in tried.items() if one.faults}
        if not faults or not corrections_left or sandbox.failure:
            break
        question = partial(drafter.correct, suite=draft, faults=faults)
        answers = yield from asker.ask({"corrections": question}, folder)
        if answers.failure:
            break
        draft = cast(DraftedSuite, answers.by_name["corrections"])
    return list(tried.values())


def _write(
    config: Config,
    name: str,
    model: str,
    cases: Sequence[TriedCase],
    queries: DraftedQueries | None,
    packages: Packages,
) -> InitReport:
    suite, folders = write_cases(config, name, cases, model)
    drafts = {"--suite": suite}
    if queries:
        drafts["--triggers"] = write_queries(config, queries, model)
    written = [*(draft.path for draft in drafts.values()), *folders]
    if not starter.has_own_config(config):
        written.append(starter.write_config(config, packages))
    notes = [
        f"Your own file was kept. To use the draft, pass {flag} {shlex.quote(located(draft.path))}"
        for flag, draft in drafts.items()
        if not draft.is_used
    ]
    report = starter.write_starter(config)
    return InitReport(
        skill=name,
        written=tuple(sorted({*map(located, written), *report.written})),
        kept=tuple(path for path in report.kept if path not in map(located, written)),
        model=model,
        cases=len(cases),
        queries=2 * QUERIES_OF_EACH_KIND if queries else 0,
        notes=(*notes, *starter.config_advice(config, packages)),
    )
