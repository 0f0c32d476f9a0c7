"""One probe: a bare query to a fresh agent, ended as soon as the skill fires."""

from collections.abc import Sequence
from contextlib import AsyncExitStack

from inspect_ai.model import ChatMessage, GenerateConfig, ModelOutput
from inspect_ai.tool import Tool, ToolChoice, ToolDef, ToolInfo

from skill_eval_inspect.agents.assignment import AgentContext, AgentInput
from skill_eval_inspect.agents.conversation import converse
from skill_eval_inspect.agents.transcript import skill_loaded_by, tool_calls
from skill_eval_inspect.models.calls import Generate, Role
from skill_eval_inspect.running.placement import open_workspace
from skill_eval_inspect.running.site import Site
from skill_eval_inspect.running.stage import Stage
from skill_eval_inspect.sandboxes.archive import Entry
from skill_eval_inspect.sandboxes.deferred import DeferredWorkspace
from skill_eval_inspect.sandboxes.providers import FolderSandbox
from skill_eval_inspect.sandboxes.specs import CONTAINER, FolderSpec
from skill_eval_inspect.triggering.metrics import Probe

TURNS = 5
"""Model calls after which a skill that has not fired counts as not fired."""


class _DecidedError(Exception):
    pass


class _Lookout:
    """A `Generate` that reads each reply's tool calls before they run."""

    def __init__(self, generate: Generate, assignment: AgentInput) -> None:
        self.loaded: dict[str, None] = {}
        self.last: ChatMessage | None = None
        self._generate = generate
        self._names = [skill.name for skill in assignment.installed]
        self._ours = {skill.name for skill in assignment.skills}
        self._turns = 0

    @property
    def fired(self) -> bool:
        return not self._ours.isdisjoint(self.loaded)

    async def __call__(
        self,
        role: Role,
        messages: list[ChatMessage],
        tools: Sequence[Tool | ToolDef | ToolInfo] = (),
        tool_choice: ToolChoice | None = None,
        config: GenerateConfig | None = None,
    ) -> ModelOutput:
        output = await self._generate(role, messages, tools, tool_choice, config)
        # A real agent also makes calls of its own, with no tools, such as to name the session.
        # A reply that was cut short decides nothing, since a call may be what was cut.
        if not tools or output.stop_reason in ("max_tokens", "model_length"):
            return output
        calls = [made for call in output.message.tool_calls or () for made in tool_calls(call)]
        self.loaded |= {name: None for name in self._names for call in calls if skill_loaded_by(call, [name])}
        self._turns += 1
        if self.fired or not calls or self._turns == TURNS:
            self.last = output.message
            raise _DecidedError
        return output


async def probe(
    assignment: AgentInput, entries: Sequence[Entry], site: Site, generate: Generate, messages: list[ChatMessage]
) -> Probe:
    if any(assignment.arguments_for(skill) is not None for skill in assignment.skills):
        return Probe(fired=True)
    lookout = _Lookout(generate, assignment)
    async with AsyncExitStack() as held:
        workspace = await open_workspace(site, ())
        if site.provider == CONTAINER and assignment.agent == "builtin":
            workspace = DeferredWorkspace(FolderSandbox(FolderSpec(), held), workspace)
        stage = Stage(workspace, assignment, entries)
        held.push_async_callback(stage.abandon)
        try:
            await converse(AgentContext(assignment, workspace, stage.ready, lookout), messages)
        except _DecidedError:
            messages.extend([lookout.last] if lookout.last else [])
    return Probe(lookout.fired, tuple(lookout.loaded))
