"""The one way in which agents, graders and proposers call a model, so that every call is counted and capped."""

from collections.abc import Callable, Sequence
from typing import Literal, Protocol, TypeVar

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageUser,
    GenerateConfig,
    ModelOutput,
    ResponseSchema,
)
from inspect_ai.tool import Tool, ToolChoice, ToolDef, ToolInfo
from inspect_ai.util import json_schema
from pydantic import BaseModel, ValidationError

from skill_eval_inspect.errors import UnusableReplyError

ATTEMPTS = 3

Reply = TypeVar("Reply", bound=BaseModel)
Role = Literal["agent", "grader", "user", "proposer"]


class Generate(Protocol):
    async def __call__(
        self,
        role: Role,
        messages: list[ChatMessage],
        tools: Sequence[Tool | ToolDef | ToolInfo] = (),
        tool_choice: ToolChoice | None = None,
        config: GenerateConfig | None = None,
    ) -> ModelOutput: ...


async def ask_for(
    shape: type[Reply],
    generate: Generate,
    role: Role,
    messages: list[ChatMessage],
    objection: Callable[[Reply], str | None] = lambda _: None,
) -> Reply:
    """Asks for JSON of this shape. A reply that is malformed, or that meets an `objection`, is sent back."""
    # Some models ignore a forced tool choice and some providers ignore the schema, so the reply is always checked.
    config = GenerateConfig(response_schema=ResponseSchema(name="reply", json_schema=json_schema(shape), strict=True))
    for _ in range(ATTEMPTS):
        text = (await generate(role, messages, config=config)).completion
        try:
            reply = shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
        except ValidationError as error:
            first = error.errors()[0]
            problem = f"That is not the JSON asked for ({' '.join(map(str, (*first['loc'], first['msg'])))})."
        else:
            if not (problem := objection(reply) or ""):
                return reply
        again = ChatMessageUser(content=f"{problem} Reply again with the whole JSON object and nothing else.")
        messages = [*messages, ChatMessageAssistant(content=text or "(nothing)"), again]
    raise UnusableReplyError(f"The {role} gave no usable reply in {ATTEMPTS} tries. {problem}")


def brief(error: BaseException) -> str:
    """What went wrong, in one line, without the request that Inspect attaches."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    while error.__cause__ and type(error).__name__ in ("RetryError", "ModelGenerateError"):
        error = error.__cause__
    return " ".join((str(error) or type(error).__name__).split())[:600]
