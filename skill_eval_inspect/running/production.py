"""A plan on its site: its scripts and its manifest. Nothing here loads Inspect."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from skill_eval_inspect.frozen import fingerprint
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.records.gates import Gates
from skill_eval_inspect.records.ids import ArmName, CaseId
from skill_eval_inspect.records.manifest import Manifest, Metadata, PlannedCase
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.running.keys import case_key, task_key
from skill_eval_inspect.running.plan import Plan
from skill_eval_inspect.running.recording import read_recorded
from skill_eval_inspect.running.script import Script
from skill_eval_inspect.running.site import Site, choose_site, shell_need
from skill_eval_inspect.sandboxes.specs import ContainerSpec
from skill_eval_inspect.suite.cases import Case
from skill_eval_inspect.suite.staged import private_paths
from skill_eval_inspect.text.quoting import located


@dataclass(frozen=True)
class Production:
    plan: Plan
    site: Site

    @classmethod
    def of(cls, plan: Plan, observer: Observer) -> "Production":
        """Builds the images that the plan needs."""
        tools = {tool for case in plan.runnable for tool in plan.tools(case)}
        private = private_paths(plan.config, plan.suite)
        need = shell_need(plan, plan.runnable)
        return cls(
            plan, choose_site(plan, need, tools, lambda path: private(path) or plan.is_skill_file(path), observer)
        )

    @cached_property
    def scripts(self) -> dict[CaseId, dict[ArmName, Script]]:
        plan = self.plan
        return {case.id: {arm: Script(plan, self.site, case, arm) for arm in plan.kits} for case in plan.runnable}

    @cached_property
    def manifest(self) -> Manifest:
        plan, options = self.plan, self.plan.options
        cases = tuple(map(self._planned, plan.cases))
        run_keys = [script.key for arms in self.scripts.values() for script in arms.values()]
        metadata = Metadata(
            skill_name=plan.subject.name,
            skill_path=located(plan.config.folder),
            executor_model=plan.model,
            analyzer_model=plan.grader_model,
            timestamp=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            evals_run=tuple(case.id for case in cases),
            runs_per_configuration=options.epochs,
            arms=tuple(plan.kits),
            votes=options.votes,
            against=options.against,
            agent=plan.agent,
            delivery=plan.delivery,
            sandbox=self.site.provider,
            image_id=self.site.image("with_skill"),
            skill_hash=plan.skill_hash,
            suite_hash=suite_hash(cases),
            inputs_hash=fingerprint(run_keys, [case.slug for case in cases], options.epochs),
        )
        return Manifest(
            metadata=metadata,
            cases=cases,
            answer_name=plan.config.artifact.filename,
            gates=self._gates(),
            recording=options.record,
            # A score for the whole suite says nothing of a part of it, or of the small model.
            recorded=read_recorded(plan.suite, whole=not options.cases and options.tier == "large"),
        )

    def freeze(self, store: Store) -> None:
        """The manifest comes first, because making it is what reads every input."""
        assert self.manifest
        self.plan.inputs.freeze(store)

    def sandbox_of(self, arm: ArmName) -> ContainerSpec | None:
        """The same for every case, so that any run can take a container that was started early."""
        return self.site.limits_of(arm, self._most_staged)

    @cached_property
    def _most_staged(self) -> int:
        return max(script.staged_bytes for arms in self.scripts.values() for script in arms.values())

    def _gates(self) -> Gates:
        options = self.plan.options
        # The config's gates are set for the large model; `iterate` has only those of its own flags.
        gates = options.gates_over(self.plan.config.gates if options.tier == "large" else Gates())
        # A first record has nothing to compare with, and a later one refuses a regression by itself.
        return gates.model_copy(update={"no_regression": False}) if options.record and not options.against else gates

    def _planned(self, case: Case) -> PlannedCase:
        names_the_skill = any(skill.is_named_in(case.prompt) for skill in self.plan.subject.skills)
        baseline = [script.key for arm, script in self.scripts.get(case.id, {}).items() if arm != "with_skill"]
        return PlannedCase(
            id=case.id,
            name=case.name,
            slug=case.slug,
            prompt=case.prompt,
            blocked=case.blocked,
            not_set_up=bool(case.not_set_up),
            unfair="without_skill" in self.plan.kits and names_the_skill and not case.baseline_prompt,
            baseline_key=next(iter(baseline), None),
            assertions=tuple(assertion.label for assertion in case.assertions),
            key=case_key(case, self.plan.inputs),
            task_key=task_key(case, self.plan.inputs),
        )


def suite_hash(cases: Collection[PlannedCase]) -> str:
    return fingerprint(sorted(case.key or "" for case in cases))
