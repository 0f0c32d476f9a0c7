"""Settles what an iteration will run, before anything does."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path

from skill_eval_inspect.checks.assertions import Command, Fixture
from skill_eval_inspect.config.options import Options
from skill_eval_inspect.config.settings import AgentName, Config, Delivery, ToolName
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import fingerprint
from skill_eval_inspect.models.providers import choose_models
from skill_eval_inspect.records.ids import ArmName, CaseId
from skill_eval_inspect.records.snapshot import File, Tree
from skill_eval_inspect.running.inputs import Inputs
from skill_eval_inspect.running.old_skill import old_subject
from skill_eval_inspect.skill.skill import Skill, Subject
from skill_eval_inspect.suite.cases import Case, Suite
from skill_eval_inspect.suite.staged import skill_paths, staged_files
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.quoting import located
from skill_eval_inspect.text.suggestions import did_you_mean


@dataclass(frozen=True)
class Kit:
    """The skills that one arm has, and their files by path under the sandbox's skills folder."""

    skills: tuple[Skill, ...]
    others: tuple[Skill, ...]
    files: Tree
    paths: dict[Path, str] = field(default_factory=dict)
    """Where in `files` each host file is."""

    @classmethod
    def of(cls, config: Config, subject: Subject, suite: Suite | None, inputs: Inputs) -> "Kit":
        files: Tree = {}
        paths: dict[Path, str] = {}
        for skill in (*subject.skills, *subject.companions):
            staged = staged_files(config, skill, suite)
            files |= inputs.tree(staged, f"{skill.name}/")
            for file in staged:
                # A file's own place wins over that of a link to it.
                if file.source not in paths or file.source == skill.folder / file.to:
                    paths[file.source] = f"{skill.name}/{'SKILL.md' if file.to == skill.file.name else file.to}"
            # Agents look for this name, whatever the author calls the file.
            files[f"{skill.name}/SKILL.md"] = files.pop(f"{skill.name}/{skill.file.name}")
        return cls(subject.skills, subject.companions, files, paths)

    def version_of(self, path: str, current: "Kit") -> File | None:
        """This kit's version of a file of the `current` one, whose skill may have had another name."""
        name, _, rest = path.partition("/")
        for ours, theirs in ((self.skills, current.skills), (self.others, current.others)):
            before, now = {skill.name for skill in ours}, {skill.name for skill in theirs}
            if now - before == {name} and len(before - now) == 1:
                return self.files.get(f"{(before - now).pop()}/{rest}")
        return self.files.get(path)


@dataclass(frozen=True)
class Setting:
    """What evals and trigger probes have in common: the skill, the agent and the models."""

    config: Config
    options: Options
    subject: Subject
    model: str
    grader_model: str
    inputs: Inputs
    kits: dict[ArmName, Kit]

    @property
    def agent(self) -> AgentName:
        return self.options.agent or self.config.agent.name

    @property
    def delivery(self) -> Delivery:
        default: Delivery = "loaded" if self.agent == "builtin" else "discover"
        return self.options.delivery or self.config.agent.delivery or default


@dataclass(frozen=True)
class Plan(Setting):
    suite: Suite
    cases: tuple[Case, ...]
    is_skill_file: Callable[[Path], bool]

    @property
    def runnable(self) -> list[Case]:
        return [case for case in self.cases if not case.blocked]

    def prompt(self, case: Case, arm: ArmName) -> str:
        return (case.baseline_prompt if arm == "without_skill" else None) or case.prompt

    def tools(self, case: Case) -> tuple[ToolName, ...]:
        return tuple(tool for tool in self.config.agent.tools if case.tools is None or tool in case.tools)

    def fixtures(self, case: Case, arm: ArmName) -> Tree:
        return self._fixtures[case.id, arm]

    @cached_property
    def _fixtures(self) -> dict[tuple[CaseId, ArmName], Tree]:
        """Where a fixture is one of the skill's own files, a baseline gets its own version of it, or nothing."""
        sources = {fixture.source for case in self.cases for fixture in case.fixtures}
        the_skills = set(filter(self.is_skill_file, sources)) if len(self.kits) > 1 else set()
        current = self.kits["with_skill"]
        # A copy of a SKILL.md lies elsewhere, and is known only by its content.
        copies = {file.digest: name for name, file in current.files.items()}
        trees = {}
        for case, (arm, kit) in product(self.cases, self.kits.items()):
            tree = trees[case.id, arm] = self.inputs.tree(case.fixtures)
            theirs = {f.to: f.source for f in case.fixtures if arm != "with_skill" and f.source in the_skills}
            for path, source in theirs.items():
                digest = tree.pop(path).digest
                if own := kit.version_of(current.paths.get(source) or copies.get(digest, ""), current):
                    tree[path] = own
        return {key: dict(sorted(tree.items())) for key, tree in trees.items()}

    @cached_property
    def skill_hash(self) -> str:
        return fingerprint(self.kits["with_skill"].files)


@contextmanager
def planned(config: Config, subject: Subject, suite: Suite, options: Options) -> Iterator[Plan]:
    """An old skill from git is there only inside the block, so freeze the inputs before leaving it."""
    inputs, cases = Inputs(), select_cases(suite, options.cases)
    if all(case.blocked for case in cases):
        reasons = "".join(f"\n  {case.blocked}" for case in cases[:10]) or ' Add one under "evals".'
        raise InputError(f"{located(suite.source)}: there is no case that can run.{reasons}")
    models = choose_models(options, config.models)
    kits: dict[ArmName, Kit] = {"with_skill": Kit.of(config, subject, suite, inputs)}
    with ExitStack() as held:
        if options.against:
            old = held.enter_context(old_subject(config, options.against))
            kits["old_skill"] = Kit.of(config, old, _moved(suite, config.folder, old.folder), inputs)
        elif options.baseline:
            kits["without_skill"] = Kit((), (), {})
        yield Plan(config, options, subject, *models, inputs, kits, suite, cases, skill_paths(config, subject, suite))


def select_cases(suite: Suite, wanted: Sequence[str]) -> tuple[Case, ...]:
    names = {name: None for case in suite.cases for name in (str(case.id), case.name) if name}
    for name in wanted:
        if name not in names:
            hint = did_you_mean(name, names) or f" It has {listing(names, 12)}."
            raise InputError(f"{located(suite.source)}: there is no case {name!r}.{hint}")
    return tuple(case for case in suite.cases if not wanted or str(case.id) in wanted or case.name in wanted)


def _moved(suite: Suite, current: Path, old: Path) -> Suite:
    """The suite as if it lay in the old folder, so that the old copies of its files are not staged as the skill's."""

    def move(fixtures: Sequence[Fixture]) -> tuple[Fixture, ...]:
        inside = (fixture for fixture in fixtures if fixture.source.is_relative_to(current))
        return tuple(Fixture(source=old / fixture.source.relative_to(current), to=fixture.to) for fixture in inside)

    def move_case(case: Case) -> Case:
        checks = (c.model_copy(update={"files": move(c.files)}) for c in case.assertions if isinstance(c, Command))
        return case.model_copy(update={"fixtures": move(case.fixtures), "assertions": tuple(checks)})

    return suite.model_copy(update={"cases": tuple(map(move_case, suite.cases))})
