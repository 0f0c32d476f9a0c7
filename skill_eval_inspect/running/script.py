"""One case in one arm, worked out once for all its epochs: what is staged, what the agent is told, and the keys."""

from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version

from skill_eval_inspect.agents.assignment import PROMPTS, AgentInput
from skill_eval_inspect.agents.mocks import mock_files
from skill_eval_inspect.checks.assertions import Check
from skill_eval_inspect.frozen import fingerprint
from skill_eval_inspect.records.ids import ArmName
from skill_eval_inspect.records.snapshot import Tree, in_dependency_folder
from skill_eval_inspect.running.keys import command_keys
from skill_eval_inspect.running.plan import Plan
from skill_eval_inspect.running.site import Site
from skill_eval_inspect.sandboxes.archive import Entry
from skill_eval_inspect.sandboxes.layout import SKILLS, WORKSPACE
from skill_eval_inspect.sandboxes.specs import FOLDER
from skill_eval_inspect.suite.cases import Case

INLINE_BYTES = 400_000
"""How much of a case's fixtures can go into the prompt itself."""


@dataclass(frozen=True)
class Script:
    plan: Plan
    site: Site
    case: Case
    arm: ArmName

    @property
    def fixtures(self) -> Tree:
        return self.plan.fixtures(self.case, self.arm)

    @cached_property
    def named_paths(self) -> list[str]:
        """What checks look at inside dependency folders."""
        checks = (assertion for assertion in self.case.assertions if isinstance(assertion, Check))
        return [glob for check in checks for glob in check.named_paths if in_dependency_folder(glob)]

    @cached_property
    def entries(self) -> list[Entry]:
        inputs, kit = self.plan.inputs, self.plan.kits[self.arm]
        return [
            *(Entry(f"{WORKSPACE}/{path}", None, 0o755) for path in self.case.folders if path not in self.fixtures),
            *inputs.entries(self.fixtures, WORKSPACE),
            *inputs.entries(kit.files, SKILLS),
            *mock_files(self.case.mocks),
        ]

    @property
    def staged_bytes(self) -> int:
        return sum(file.size for tree in (self.fixtures, self.plan.kits[self.arm].files) for file in tree.values())

    @cached_property
    def skill_texts(self) -> list[str]:
        texts = (file for path, file in self.plan.kits[self.arm].files.items() if path.endswith(".md"))
        return [self.plan.inputs.source(file).read_text("utf-8", errors="replace") for file in texts]

    @cached_property
    def assignment(self) -> AgentInput:
        plan, case, kit, agent = self.plan, self.case, self.plan.kits[self.arm], self.plan.config.agent
        tools = tuple(tool for tool in plan.tools(case) if tool != "bash" or self.site.provider != FOLDER)
        can_read = plan.agent != "builtin" or bool({"bash", "read_file"} & set(tools))
        return AgentInput(
            agent=plan.agent,
            prompt=plan.prompt(case, self.arm),
            delivery=plan.delivery,
            skills=kit.skills,
            others=kit.others,
            tools=tools,
            skill_tool=plan.delivery in ("discover", "instructed") or bool(plan.subject.companions),
            registry_tools=plan.options.tools,
            artifact=plan.config.artifact,
            system=agent.with_skill_system if kit.skills else agent.baseline_system,
            case_system=case.system,
            fixtures=tuple(self.fixtures),
            inline=self._inline() if plan.config.artifact.mode == "tool" or not can_read else {},
            turns=case.turns,
            user=case.user,
            command_seconds=case.limits.command_seconds,
        )

    @cached_property
    def key(self) -> str:
        """Hashes all that shapes a run. Of the assertions, that is only those which need the live container."""
        plan, case, site = self.plan, self.case, self.site
        told = {name: value for name, value in vars(self.assignment).items() if name not in ("skills", "others")}
        place = site.provider, site.image(self.arm), site.limits, site.file and site.file.read_bytes()
        files = self.fixtures, case.folders, plan.kits[self.arm].files, case.setup, case.mocks
        live = sorted(command_keys(case, plan.inputs).values()), self.named_paths
        models = plan.model, case.user and plan.grader_model
        return fingerprint(told, place, files, live, models, case.limits, PROMPTS.hash, version("skill-eval-inspect"))

    def _inline(self) -> dict[str, str]:
        inline, room = {}, INLINE_BYTES
        for path, file in self.fixtures.items():
            if file.size > room:
                inline[path] = f"[{file.size:,} bytes, too large to show here]"
            elif b"\0" in (content := self.plan.inputs.source(file).read_bytes()):
                inline[path] = f"[{file.size:,} bytes, not text]"
            else:
                inline[path], room = content.decode("utf-8-sig", errors="replace"), room - file.size
        return inline
