"""Builds the images, a run spec for each case and arm, and the manifest of one iteration."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from skill_eval_inspect.agents.adapters import BUILTIN
from skill_eval_inspect.agents.choosing import not_honoured
from skill_eval_inspect.config.options import EvalOptions, GradeOptions
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import fingerprint
from skill_eval_inspect.models.providers import choose_models
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.plan.arms import Arm, agent_for, mcp_servers, skill_files, treated_arm
from skill_eval_inspect.plan.case_specs import SpecWriter, rubric_for, tools_of
from skill_eval_inspect.plan.fairness import exclusion, workspaces
from skill_eval_inspect.plan.inputs import Inputs
from skill_eval_inspect.plan.keys import INPUTS_HASH_FORM, case_key, suite_hash, task_key
from skill_eval_inspect.plan.old_skill import old_subject
from skill_eval_inspect.plan.recorded import read_recorded
from skill_eval_inspect.plan.sandbox import SandboxNeeds, choose_sandboxes, shell_need
from skill_eval_inspect.plan.specs import NO_MODEL, RunSpec
from skill_eval_inspect.records.ids import OLD_SKILL, WITHOUT_SKILL
from skill_eval_inspect.records.manifest import Manifest, Metadata, PlannedCase, timestamp
from skill_eval_inspect.results.rounds import first_round
from skill_eval_inspect.skill.skill import Subject
from skill_eval_inspect.suite.cases import Case, Suite
from skill_eval_inspect.suite.staged import private_paths, skill_paths
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.quoting import located
from skill_eval_inspect.text.suggestions import did_you_mean


@dataclass(frozen=True)
class Plan:
    manifest: Manifest
    arms: tuple[Arm, ...]
    """The arm under test, then the baseline if there is one."""
    specs: tuple[RunSpec, ...]
    """Those of the first epoch: one for each arm of each case that can run."""
    inputs: Inputs
    """The files that the specs name. Copy them into a store before any run."""

    @property
    def grader_model(self) -> str:
        return self.specs[0].helper_model

    def runs(self, epochs: int) -> list[RunSpec]:
        return [spec.at_epoch(epoch) for epoch in range(1, epochs + 1) for spec in self.specs]


@contextmanager
def planned(
    config: Config,
    subject: Subject,
    suite: Suite,
    options: EvalOptions,
    observer: Observer,
    *,
    build: bool = True,
    solutions: bool = False,
) -> Iterator[Plan]:
    """Without `build`, Docker is left alone and the plan names no image. With `solutions` there is no model: the
    arm with the skill plays each case's solution, and the baseline does nothing.

    An old skill from git is on disk only inside the block, so copy the plan's inputs before leaving it.
    """
    cases = select_cases(suite, options)
    if not (runnable := [case for case in cases if not case.blocked]):
        reasons = "".join(f"\n  {case.blocked}" for case in cases[:10]) or ' Add one under "evals".'
        raise InputError(f"{located(suite.source)}: there is no case that can run.{reasons}")
    inputs = Inputs()
    model, grader_model = (NO_MODEL, NO_MODEL) if solutions else choose_models(options, config.models)
    agent = BUILTIN.name if solutions else agent_for(config, subject, runnable, options, observer)
    scripted = solutions and any(case.solution and case.solution.commands for case in runnable)
    with ExitStack() as held:
        files = skill_files(config, subject, suite, inputs)
        arms = [treated := treated_arm(config, subject, files, agent, model, options.effort, options.delivery)]
        if options.against:
            old = held.enter_context(old_subject(config, options.against))
            old_files = skill_files(config, old, suite, inputs)
            arms.append(treated.holding(OLD_SKILL, old, old_files))
        elif options.baseline:
            arms.append(treated.holding(WITHOUT_SKILL, None, {}))

        is_skill_file: Callable[[Path], bool] = cache(skill_paths(config, subject, suite))
        is_private = private_paths(config, suite)
        starts = {case.id: workspaces(case, arms, is_skill_file, inputs) for case in runnable}
        needs = SandboxNeeds(
            shell="a solution has commands" if scripted else shell_need(arms, runnable),
            tools={tool for case in runnable for tool in tools_of(case, config)},
            withheld=lambda path: is_private(path) or is_skill_file(path),
            bash_is_optional=solutions,
            suite=suite,
            fixture_bytes=max(sum(file.size for file in s.by_arm[treated.name].values()) for s in starts.values()),
        )
        sandboxes = choose_sandboxes(config, options, arms, inputs, needs, observer, build=build)

        writer = SpecWriter(config, inputs, subject, options.tools, solutions)
        rubrics = (rubric_for(case, config, inputs, grader_model, options.votes or 1, arms) for case in runnable)
        specs = tuple(
            writer.spec(rubric, arm, starts[rubric.case.id].by_arm[arm.name], sandboxes[arm.name])
            for rubric in rubrics
            for arm in arms
        )
        baseline_keys = {spec.case_id: spec.key for spec in specs if spec.id.arm != treated.name}
        excluded = {case.id: exclusion(case, arms, starts[case.id].withheld) for case in runnable}
        listed = tuple(_planned(case, inputs, excluded.get(case.id), baseline_keys.get(case.id)) for case in cases)
        metadata = _metadata(subject, arms, specs, listed, options)
        metadata = metadata.model_copy(
            update={"not_honoured": tuple(not_honoured(agent, subject, mcp_servers(runnable)))}
        )
        yield Plan(_manifest(metadata, listed, config, suite, options), tuple(arms), specs, inputs)


def select_cases(suite: Suite, options: GradeOptions) -> tuple[Case, ...]:
    """Those that `--case` names and that have one of the tags of `--tag`, where those flags are given."""
    cases = suite.cases
    for what, wanted, names_of in (("case", options.cases, _names), ("tag", options.tags, _tags)):
        known = dict.fromkeys(name for case in suite.cases for name in names_of(case))
        for name in wanted:
            if name not in known:
                hint = did_you_mean(name, known) or f" It has {listing(known, 12) or 'none'}."
                raise InputError(f"{located(suite.source)}: there is no {what} {name!r}.{hint}")
        cases = tuple(case for case in cases if not wanted or set(wanted) & set(names_of(case)))
    if suite.cases and not cases:
        raise InputError("No case that --case names has a tag that --tag names. Drop one of the two flags.")
    return cases


def _names(case: Case) -> Sequence[str]:
    return [name for name in (str(case.id), case.name) if name]


def _tags(case: Case) -> Sequence[str]:
    return case.tags


def _planned(case: Case, inputs: Inputs, excluded: str | None, baseline_key: str | None) -> PlannedCase:
    task = task_key(case, inputs)
    return PlannedCase(
        id=case.id,
        name=case.name,
        slug=case.slug,
        prompt=case.prompt,
        blocked=case.blocked,
        excluded=excluded,
        baseline_key=baseline_key,
        assertions=tuple(assertion.label for assertion in case.assertions),
        key=case_key(case, task, inputs),
        task_key=task,
    )


def _metadata(
    subject: Subject, arms: Sequence[Arm], specs: Sequence[RunSpec], cases: Sequence[PlannedCase], options: EvalOptions
) -> Metadata:
    treated, work = arms[0], specs[0].work
    assert work
    return Metadata(
        skill_name=subject.name,
        skill_path=located(subject.folder),
        executor_model=treated.model,
        analyzer_model=specs[0].helper_model,
        timestamp=timestamp(),
        evals_run=tuple(case.id for case in cases),
        runs_per_configuration=first_round(options.max_epochs) if options.epochs == "auto" else options.epochs,
        max_epochs=options.max_epochs if options.epochs == "auto" else None,
        arms=tuple(arm.name for arm in arms),
        votes=options.votes or 1,
        against=options.against,
        agent=treated.agent,
        delivery=treated.delivery,
        effort=treated.effort,
        sandbox=work.sandbox.provider,
        image_id=work.sandbox.image,
        whole_suite=not (options.cases or options.tags),
        skill_hash=fingerprint(treated.files),
        baseline_hash=fingerprint(arms[1].files) if options.against else None,
        suite_hash=suite_hash([case.key for case in cases]),
        inputs_hash=INPUTS_HASH_FORM + fingerprint([spec.key for spec in specs], [case.slug for case in cases]),
    )


def _manifest(
    metadata: Metadata, cases: tuple[PlannedCase, ...], config: Config, suite: Suite, options: EvalOptions
) -> Manifest:
    gates = options.gates_of_run(config.gates)
    if options.record and not options.against:
        # A first record has nothing to compare with, and a later one refuses a regression by itself.
        gates = gates.model_copy(update={"no_regression": False})
    return Manifest(
        metadata=metadata,
        cases=cases,
        answer_name=config.artifact.filename,
        gates=gates,
        prefer=options.prefer,
        recording=options.record,
        # A score for the whole suite says nothing of a part of it, or of the small model.
        recorded=read_recorded(suite, whole=metadata.whole_suite and options.tier == "large"),
    )
