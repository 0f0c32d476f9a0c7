"""Tries drafted cases in the sandbox: runs the scripts that make their fixtures, then their setups and checks."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.authoring.drafted_cases import DraftedCase, read_drafted
from skill_eval_inspect.authoring.trials import Trials, failed_command, run_trials, trial_findings
from skill_eval_inspect.config.options import EvalOptions
from skill_eval_inspect.config.settings import Config, Packages
from skill_eval_inspect.engine.jobs import Job, RunResult
from skill_eval_inspect.errors import InputError, PrerequisiteError, SandboxError
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.reading.globs import workspace_path
from skill_eval_inspect.records.ids import CaseId
from skill_eval_inspect.sandboxes.docker.images import BuildError
from skill_eval_inspect.skill.skill import Subject
from skill_eval_inspect.suite.cases import Case, Solution

MOST_FILES = 100
MOST_BYTES = 10_000_000
"""Of one drafted case's fixtures, which are meant to be committed."""

_LIST_PROGRAMS = (Path(__file__).parent / "templates/list-programs.sh").read_text("utf-8")


@dataclass
class TriedCase:
    drafted: DraftedCase
    files: dict[str, bytes] = field(default_factory=dict)
    """Its fixtures, by their path in the workspace."""
    faults: list[str] = field(default_factory=list)


class DraftSandbox:
    """The sandbox that the baseline would get. A model's script runs nowhere else."""

    def __init__(
        self, config: Config, subject: Subject, options: EvalOptions, observer: Observer, folder: Path
    ) -> None:
        self._config = _with_sandbox(config, skill_setup=())
        self._subject = subject
        self._options = options
        self._observer = observer
        self._folder = folder
        self.failure: str | None = None
        """Why some case was not tried, such as a spent budget."""

    def programs(self) -> Job[str | None]:
        """What is installed, in words for a model; None if there is no shell."""
        if self._options.sandbox != "folder" and "bash" in self._config.agent.tools:
            case = Case(id="programs", prompt="List the programs.", solution=Solution(commands=(_LIST_PROGRAMS,)))
            try:
                result = (yield from self._run([case])).solved.get(case.id)
            except PrerequisiteError as error:
                if self._options.sandbox or self._options.image:
                    raise
                reason = str(error).partition("\n")[0]
                self._observer.warn(f"The draft will have no binary fixtures, setup or command checks. {reason}")
            else:
                if not (result and result.left):
                    raise SandboxError(f"The sandbox did not start: {self.failure}")
                return "\n".join(step.output for step in result.left.snapshot.calls)
        self._options = replace(self._options, sandbox="folder")
        return None

    def install(self, packages: Packages) -> Job[bool]:
        """Builds the image with these packages, for later trials. Returns False if they cannot be installed."""
        without, self._config = self._config, _with_sandbox(self._config, packages=packages)
        try:
            yield from self._run([Case(id="packages", prompt="Start.", setup=("true",))])
        except (BuildError, PrerequisiteError) as error:
            self._config = without
            self._observer.warn(f"The draft is tried without the packages that it lists. {error}")
            # When the user has only not agreed to the build, the first run asks again.
            return not isinstance(error, BuildError)
        return True

    def try_cases(self, drafts: Sequence[DraftedCase]) -> Job[list[TriedCase]]:
        tried = [TriedCase(d, {workspace_path(f.path): f.content.encode() for f in d.files}) for d in drafts]
        numbered: dict[CaseId, TriedCase] = dict(enumerate(tried, 1))
        with tempfile.TemporaryDirectory() as scratch:
            scripts = [
                case.model_copy(
                    update={"solution": Solution(commands=(f"set -e\n{script}",)), "setup": (), "assertions": ()}
                )
                for case in self._read(tried, Path(scratch, "before"))
                if (script := numbered[case.id].drafted.fixture_script)
            ]
            solved = (yield from self._run(scripts)).solved
            for case in scripts:
                _take_files(numbered[case.id], solved.get(case.id))
            cases = self._read(tried, Path(scratch, "after"))
            trials = yield from self._run(cases)
        for case in cases:
            numbered[case.id].faults += [finding.message for finding in trial_findings(case, trials, self._config)]
        return tried

    def _read(self, tried: Sequence[TriedCase], folder: Path) -> list[Case]:
        """Writes the files of the cases that have no fault under `folder`, and reads them as a suite there."""
        cases = []
        for number, one in enumerate(tried, 1):
            if one.faults:
                continue
            fixtures = {path: f"drafted-{number}/{path}" for path in one.files}
            for path, content in one.files.items():
                write_atomically(folder / fixtures[path], content)
            try:
                cases.append(read_drafted(one.drafted, self._config, folder / "draft.json", number, fixtures))
            except InputError as error:
                one.faults.append(str(error))
        return cases

    def _run(self, cases: Sequence[Case]) -> Job[Trials]:
        trials = yield from run_trials(self._config, self._subject, cases, self._options, self._observer, self._folder)
        self.failure = trials.failure or self.failure
        return trials


def _take_files(tried: TriedCase, result: RunResult | None) -> None:
    """Takes what the fixture script left in the workspace as the case's fixtures."""
    if not (result and (run := result.left)):
        tried.faults.append("Its fixture_script could not be run.")
    elif failure := failed_command(result):
        tried.faults.append(f"The fixture_script failed: {failure}")
    elif len(run.after) > MOST_FILES or sum(file.size for file in run.after.values()) > MOST_BYTES:
        tried.faults.append(f"The fixture_script left over {MOST_FILES} files or {MOST_BYTES // 10**6} MB. Make less.")
    elif run.snapshot.repositories:
        tried.faults.append("A git repository cannot be kept as a fixture. Make it in setup.")
    else:
        tried.files = {path: content for path in run.paths if (content := run.read(path)) is not None}


def _with_sandbox(config: Config, **settings: object) -> Config:
    return config.model_copy(update={"sandbox": config.sandbox.model_copy(update=settings)})
