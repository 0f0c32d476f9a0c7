"""One trigger probe: a bare query to a fresh agent, ended as soon as the skill's text reaches the model."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from inspect_ai.model import ChatMessage, ModelOutput

from skill_eval_inspect.agents.assignment import AgentContext, AgentInput
from skill_eval_inspect.agents.conversation import converse
from skill_eval_inspect.agents.transcript import loaded_skills
from skill_eval_inspect.engine.active_run import ActiveRun
from skill_eval_inspect.engine.jobs import RunResult
from skill_eval_inspect.engine.staging import Staging
from skill_eval_inspect.models.calls import Generate, Role
from skill_eval_inspect.plan.specs import AgentWork

TURNS = 5
"""Model calls after which a skill that has not fired counts as not fired."""


class _DecidedError(Exception):
    pass


class _UntilLoaded:
    """Calls the model, unless the messages that it is about to be sent settle the probe."""

    def __init__(self, generate: Generate, given: AgentInput) -> None:
        self.loaded: dict[str, None] = {}
        self._generate = generate
        self._given = given
        self._turns = 0

    @property
    def fired(self) -> bool:
        return any(skill.name in self.loaded for skill in self._given.skills)

    async def __call__(
        self, role: Role, messages: list[ChatMessage], tools: Sequence[Any] = (), *more: Any, **options: Any
    ) -> ModelOutput:
        # A real agent also makes calls of its own, with no tools, such as to name the session.
        if tools:
            self.loaded |= dict.fromkeys(loaded_skills(messages, self._given.installed))
            if self.fired or self._turns == TURNS:
                raise _DecidedError
            self._turns += 1
        return await self._generate(role, messages, tools, *more, **options)


async def probe(run: ActiveRun, work: AgentWork, messages: list[ChatMessage]) -> RunResult:
    given, record = work.input, run.blank_record
    if any(given.arguments_for(skill) is not None for skill in given.skills):
        return RunResult(record.model_copy(update={"skill_loaded": True}))
    generate = _UntilLoaded(run.meter, given)
    staging = await Staging.open(work, run.batch.store, run.held, defer_container=not given.adapter.is_cli)
    with suppress(_DecidedError):
        await converse(AgentContext(given, staging.workspace, staging.ready, generate), messages)
    if run.meter.refused and not generate.fired:
        return RunResult(record.model_copy(update={"error": "The model refused the query.", "refused": True}))
    return RunResult(record.model_copy(update={"skill_loaded": generate.fired}), skills_loaded=tuple(generate.loaded))
