"""The flags that commands share. Those that are also `Options` go by the same names."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from skill_eval_inspect.config.choices import AgentChoice, Delivery, Effort

INPUT, MODEL, _SANDBOX, GATES, RUN = (
    Group(title, sort_key=place) for place, title in enumerate(("Input", "Model", "Sandbox", "Gates", "Run"))
)


def flag(group: Group, help: str, *names: str) -> Parameter:
    return Parameter(name=names or None, help=help, group=group)


Skills = Annotated[
    Path,
    Parameter(name="SKILL", group=INPUT, help="Skills, a plugin, or a folder of skills; else the current folder."),
]
WorkspaceFlag = Annotated[Path | None, flag(INPUT, "Where results are, in place of evals/workspace.", "--workspace")]
IterationFlag = Annotated[
    int | None, flag(RUN, "The iteration's number, in place of the newest or the next.", "--iter")
]
JsonFlag = Annotated[bool, flag(RUN, "Print the result document, and nothing else, on standard output.")]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class CommonFlags:
    suite: Annotated[Path | None, flag(INPUT, "The suite's file or folder, if not the one under evals/.")] = None
    workspace: WorkspaceFlag = None
    changed: Annotated[str | None, flag(INPUT, "Only the skills that differ from this git ref.")] = None
    provider: Annotated[
        str | None, flag(MODEL, "anthropic, openai, bedrock or local; by default, the first with a key.")
    ] = None
    concurrency: Annotated[int, flag(RUN, "The most runs at once; 64 by default.", "--concurrency", "-j")] = 64
    max_cost: Annotated[float | None, flag(RUN, "Stop once this many dollars are spent, on all calls together.")] = None
    iteration: IterationFlag = None
    json: JsonFlag = False
    debug: Annotated[bool, flag(RUN, "Show our log and Inspect's, and tracebacks.", "--debug", "-d")] = False


@dataclass(frozen=True, kw_only=True)
class _Sandbox(CommonFlags):
    sandbox: Annotated[
        str | None, flag(_SANDBOX, "folder, local, or an Inspect provider such as docker:compose.yaml or k8s.")
    ] = None
    image: Annotated[str | None, flag(_SANDBOX, "Any Linux image that has a shell.")] = None
    allow_network: Annotated[bool, flag(_SANDBOX, "Give the containers a network.")] = False
    allow_hosts: Annotated[
        tuple[str, ...], flag(_SANDBOX, "Let the containers reach HOST[:PORT] by proxy. Repeatable.", "--allow-host")
    ] = ()
    allow_build: Annotated[bool, flag(_SANDBOX, "Build the skill's image and packages without asking.")] = False


@dataclass(frozen=True, kw_only=True)
class _Running(_Sandbox):
    triggers: Annotated[Path | None, flag(INPUT, "The trigger queries, if not those under evals/.")] = None
    resume: Annotated[bool, flag(RUN, "Run only what the newest result, or --iter, still lacks.")] = False
    dry_run: Annotated[bool, flag(RUN, "Show what would be run, and its cost, and call no model.")] = False


@dataclass(frozen=True, kw_only=True)
class _Grading(CommonFlags):
    cases: Annotated[tuple[str, ...], flag(INPUT, "Only this case, by id or name. Repeatable.", "--case")] = ()
    tags: Annotated[tuple[str, ...], flag(INPUT, "Only the cases with this tag. Repeatable.", "--tag")] = ()
    grader_model: Annotated[str | None, flag(MODEL, "The grader's model; else the config's, or the first agent's.")] = (
        None
    )
    votes: Annotated[int | None, flag(MODEL, "Take the majority of this many gradings.")] = None
    prefer: Annotated[bool, flag(MODEL, "Also have the grader pick, blind, the better of the arms' results.")] = False
    min_pass_rate: Annotated[float | None, flag(GATES, "Exit 1 below this pass rate, from 0 to 1.")] = None
    min_lift: Annotated[float | None, flag(GATES, "Exit 1 below this lift, such as 0.1.")] = None


@dataclass(frozen=True, kw_only=True)
class _Evaluating(_Running, _Grading):
    against: Annotated[str | None, flag(INPUT, "Make the baseline an old version: a git ref or a folder.")] = None
    epochs: Annotated[
        int | Literal["auto"] | None,
        flag(RUN, "How many times each case is run; auto stops once the verdict is known."),
    ] = None
    max_epochs: Annotated[int | None, flag(RUN, "The most epochs of --epochs auto; 8 by default.")] = None
    tools: Annotated[tuple[str, ...], flag(_SANDBOX, "A tool of Inspect's registry; runs on the host.", "--tool")] = ()
    no_regression: Annotated[bool, flag(GATES, "Exit 1 if worse than --against or the recorded runs.")] = False
    fresh: Annotated[bool, flag(RUN, "Reuse no baseline run.")] = False


@dataclass(frozen=True, kw_only=True)
class ModelFlags(CommonFlags):
    model: Annotated[str | None, flag(MODEL, "A model id or Inspect model string; else EVAL_MODEL or config.")] = None


@dataclass(frozen=True, kw_only=True)
class SandboxFlags(ModelFlags, _Sandbox):
    pass


@dataclass(frozen=True, kw_only=True)
class GradingFlags(ModelFlags, _Grading):
    pass


@dataclass(frozen=True, kw_only=True)
class AgentFlags(SandboxFlags, _Running):
    agent: Annotated[AgentChoice | None, flag(MODEL, "Who does the work.")] = None
    effort: Annotated[Effort | None, flag(MODEL, "How hard the agent's model reasons.")] = None


@dataclass(frozen=True, kw_only=True)
class EvalFlags(AgentFlags, GradingFlags, _Evaluating):
    delivery: Annotated[Delivery | None, flag(MODEL, "How the skill reaches the agent.")] = None


@dataclass(frozen=True, kw_only=True)
class CompareFlags(_Evaluating):
    models: Annotated[tuple[str, ...], flag(MODEL, "A model to compare. Repeatable.", "--model")] = ()
    agents: Annotated[tuple[AgentChoice, ...], flag(MODEL, "An agent to compare. Repeatable.", "--agent")] = ()
    deliveries: Annotated[tuple[Delivery, ...], flag(MODEL, "A delivery to compare. Repeatable.", "--delivery")] = ()
    efforts: Annotated[tuple[Effort, ...], flag(MODEL, "An effort to compare. Repeatable.", "--effort")] = ()


@dataclass(frozen=True, kw_only=True)
class TriggerFlags(AgentFlags):
    epochs: Annotated[int | None, flag(RUN, "How many times each query is sent; 3 by default.")] = None
    neighbors: Annotated[Path | None, flag(INPUT, "A folder of other skills to list beside this one.")] = None
    min_trigger_score: Annotated[float | None, flag(GATES, "Exit 1 if sensitivity or specificity is lower.")] = None
