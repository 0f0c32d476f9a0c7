"""The one way in which agents, graders and proposers call a model, so that every call is counted and capped."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Literal, Protocol, TypeVar

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageUser,
    GenerateConfig,
    Model,
    ModelOutput,
    ResponseSchema,
)
from inspect_ai.tool import Tool, ToolChoice, ToolDef, ToolInfo
from inspect_ai.util import json_schema
from pydantic import BaseModel, ValidationError

from skill_eval_inspect.errors import RefusedError, UnusableReplyError
from skill_eval_inspect.log import log, without_secrets

ATTEMPTS = 3

Reply = TypeVar("Reply", bound=BaseModel)
Role = Literal["agent", "grader", "user", "proposer"]
Send = Callable[[Model], Awaitable[ModelOutput]]
"""Makes the request to the provider in Inspect's place, so that a real agent's own bytes can be sent unchanged."""


class Generate(Protocol):
    """Calls the model that plays `role`."""

    async def __call__(
        self,
        role: Role,
        messages: list[ChatMessage],
        tools: Sequence[Tool | ToolDef | ToolInfo] = (),
        tool_choice: ToolChoice | None = None,
        config: GenerateConfig | None = None,
        send: Send | None = None,
    ) -> ModelOutput: ...


def json_config(shape: type[BaseModel]) -> GenerateConfig:
    return GenerateConfig(response_schema=ResponseSchema(name="reply", json_schema=json_schema(shape), strict=True))


async def ask_for(
    shape: type[Reply],
    generate: Generate,
    role: Role,
    messages: list[ChatMessage],
    objection: Callable[[Reply], str | None] = lambda _: None,
) -> Reply:
    """Asks for JSON of this shape, and asks again if the reply is malformed or `objection` finds a fault in it.

    Raises `RefusedError` if the model refuses, and `UnusableReplyError` if no try gives a usable reply.
    """
    for _ in range(ATTEMPTS):
        output = await generate(role, messages, config=json_config(shape))
        if output.stop_reason == "content_filter":
            raise RefusedError(f"The {role}'s model refused the request.")
        # Some providers ignore or reject the schema, so the reply is always checked.
        text = output.completion
        try:
            reply = shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
        except ValidationError as error:
            first = error.errors()[0]
            problem = f"That is not the JSON asked for ({' '.join(map(str, (*first['loc'], first['msg'])))})."
        else:
            if not (problem := objection(reply) or ""):
                return reply
        log.warning("unusable_reply", role=role, problem=problem)
        again = ChatMessageUser(content=f"{problem} Reply again with the whole JSON object and nothing else.")
        messages = [*messages, ChatMessageAssistant(content=text or "(nothing)"), again]
    raise UnusableReplyError(f"The {role} gave no usable reply in {ATTEMPTS} tries. {problem}")


def brief(error: BaseException) -> str:
    """What went wrong, in one line, without the request that Inspect attaches."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    while error.__cause__ and type(error).__name__ in ("RetryError", "ModelGenerateError"):
        error = error.__cause__
    return " ".join(without_secrets(str(error) or type(error).__name__).split())[:600]
