"""Turns one case in one arm into a run spec."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version

from skill_eval_inspect.agents.adapters import adapter_for
from skill_eval_inspect.agents.assignment import PROMPTS, AgentInput
from skill_eval_inspect.agents.mocks import mock_files
from skill_eval_inspect.checks.assertions import Command, watched_paths
from skill_eval_inspect.config.settings import Config, ToolName
from skill_eval_inspect.frozen import fingerprint
from skill_eval_inspect.grading.rubric import Rubric
from skill_eval_inspect.models.providers import endpoint_of
from skill_eval_inspect.plan.arms import Arm
from skill_eval_inspect.plan.fairness import prompt_for
from skill_eval_inspect.plan.inputs import Inputs
from skill_eval_inspect.plan.keys import command_keys
from skill_eval_inspect.plan.specs import AgentWork, FixedSolution, RunSpec
from skill_eval_inspect.records.ids import RunId
from skill_eval_inspect.records.snapshot import Tree
from skill_eval_inspect.sandboxes.archive import Entry
from skill_eval_inspect.sandboxes.config import SandboxConfig
from skill_eval_inspect.sandboxes.layout import WORKSPACE
from skill_eval_inspect.skill.skill import Subject
from skill_eval_inspect.suite.cases import Case

INLINE_BYTES = 400_000
"""How much of a case's fixtures can go into the prompt itself."""


def rubric_for(
    case: Case, config: Config, inputs: Inputs, grader_model: str, votes: int, arms: Sequence[Arm] = ()
) -> Rubric:
    return Rubric(
        case=case,
        grader_model=grader_model,
        votes=votes,
        shows_files=config.artifact.mode == "files",
        command_keys=command_keys(case, inputs),
        command_files={n: inputs.tree(c.files) for n, c in enumerate(case.assertions) if isinstance(c, Command)},
        masked_skills=tuple(arm.files for arm in arms),
    )


def tools_of(case: Case, config: Config) -> tuple[ToolName, ...]:
    return tuple(tool for tool in config.agent.tools if case.tools is None or tool in case.tools)


@dataclass(frozen=True)
class SpecWriter:
    """Holds what is the same for every case and arm of an iteration."""

    config: Config
    inputs: Inputs
    subject: Subject
    registry_tools: tuple[str, ...]
    plays_solutions: bool = False
    """Whether the arm with the skill plays each case's solution, and the other does nothing."""

    def spec(self, rubric: Rubric, arm: Arm, fixtures: Tree, sandbox: SandboxConfig) -> RunSpec:
        """The spec of the first epoch."""
        case = rubric.case
        folders = (Entry(f"{WORKSPACE}/{path}", None, 0o755) for path in case.folders if path not in fixtures)
        work = AgentWork(
            input=self._agent_input(case, arm, fixtures, sandbox),
            sandbox=sandbox,
            limits=case.limits,
            fixtures=fixtures,
            skill_files=arm.files,
            other_entries=(*folders, *mock_files(case.mocks)),
            setup=case.setup,
            env=case.env,
            solution=self._solution(case, arm) if self.plays_solutions else None,
            named_paths=watched_paths(case.assertions),
        )
        return RunSpec(
            id=RunId(case.slug, arm.name, 1),
            case_id=case.id,
            task=case.slug,
            sample=arm.name,
            model=arm.model,
            helper_model=rubric.grader_model,
            effort=arm.effort,
            pricing=self.config.pricing,
            work=work,
            goal=rubric,
            key=_run_key(work, arm, rubric),
        )

    def _agent_input(self, case: Case, arm: Arm, fixtures: Tree, sandbox: SandboxConfig) -> AgentInput:
        config = self.config
        tools = tuple(tool for tool in tools_of(case, config) if tool != "bash" or sandbox.has_shell)
        can_read = adapter_for(arm.agent).is_cli or bool({"bash", "read_file"} & set(tools))
        return AgentInput(
            agent=arm.agent,
            prompt=prompt_for(case, arm),
            delivery=arm.delivery,
            skills=arm.skills,
            others=arm.companions,
            tools=tools,
            skill_tool=arm.delivery in ("discover", "instructed") or bool(self.subject.companions),
            registry_tools=self.registry_tools,
            artifact=config.artifact,
            system=config.agent.with_skill_system if arm.subject else config.agent.baseline_system,
            case_system=case.system,
            fixtures=tuple(fixtures),
            inline=self._inline(fixtures) if config.artifact.mode == "tool" or not can_read else {},
            history=case.history,
            turns=case.turns,
            user=case.user,
            command_seconds=case.limits.command_seconds,
            max_turns=case.limits.turns,
            effort=arm.effort,
            disallowed_tools=case.disallowed_tools,
            has_mocks=bool(case.mocks),
            plugin=arm.plugin.name if arm.plugin else None,
            has_plugin_files=arm.has_plugin_files,
            # A server that the plugin under test declares comes and goes with the plugin.
            mcp_servers=tuple(s for s in case.mcp_servers if arm.plugin or not (s.plugin and self.subject.plugin)),
        )

    def _solution(self, case: Case, arm: Arm) -> FixedSolution:
        if not (arm.subject and (solution := case.solution)):
            return FixedSolution()
        return FixedSolution(self.inputs.tree(solution.files), solution.commands, solution.answer or "")

    def _inline(self, fixtures: Tree) -> dict[str, str]:
        inline, room = {}, INLINE_BYTES
        for path, file in fixtures.items():
            if file.size > room:
                inline[path] = f"[{file.size:,} bytes, too large to show here]"
            elif b"\0" in (content := self.inputs.source(file).read_bytes()):
                inline[path] = f"[{file.size:,} bytes, not text]"
            else:
                inline[path], room = content.decode("utf-8-sig", errors="replace"), room - file.size
        return inline


def _run_key(work: AgentWork, arm: Arm, rubric: Rubric) -> str:
    """Hashes all that shapes a run. Of the assertions, that is only those which need the live container."""
    case = rubric.case
    told = {name: value for name, value in vars(work.input).items() if name not in ("skills", "others")}
    files = work.fixtures, case.folders, work.skill_files, case.setup, case.env, case.mocks
    live = sorted(rubric.command_keys.values()), work.named_paths
    models = arm.model, endpoint_of(arm.model), arm.effort, case.user and rubric.grader_model
    ours = PROMPTS.hash, version("skill-eval-inspect")
    return fingerprint(told, work.sandbox.identity, files, live, models, case.limits, ours)
