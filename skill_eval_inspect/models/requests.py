"""A request to a model, and the changes that make every provider accept it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ContentText,
    GenerateConfig,
    Model,
)
from inspect_ai.tool import Tool, ToolChoice, ToolDef, ToolInfo
from inspect_ai.util import JSONSchema

from skill_eval_inspect.models.images import fit_images, images_in
from skill_eval_inspect.models.prices import Tokens

_NO_TEXT = "(no content)"
_MOST_TOKENS_OF_AN_IMAGE = 5000
_MOST_TOKENS_OF_A_TOOL = 2000
_MOST_OUTPUT_TOKENS = 128_000


@dataclass(frozen=True)
class Request:
    messages: list[ChatMessage]
    tools: Sequence[Tool | ToolDef | ToolInfo]
    tool_choice: ToolChoice | None
    config: GenerateConfig

    async def acceptable_to(self, model: Model) -> "Request":
        """A copy with no blank text, with images that fit, and with a schema that meets strict mode."""
        messages = await fit_images([_without_blanks(message) for message in self.messages], str(model))
        config = self.config
        if schema := config.response_schema:
            strict = schema.model_copy(update={"json_schema": _strict(schema.json_schema)})
            config = config.model_copy(update={"response_schema": strict})
        return replace(self, messages=messages, config=config)

    def configured(self, **changes: object) -> "Request":
        return replace(self, config=self.config.model_copy(update=changes))

    @property
    def system_prompt(self) -> str:
        return "\n".join(message.text for message in self.messages if isinstance(message, ChatMessageSystem))

    @property
    def text_bytes(self) -> int:
        calls = (call for m in self.messages if isinstance(m, ChatMessageAssistant) for call in m.tool_calls or ())
        texts = [*(message.text for message in self.messages), *(json.dumps(call.arguments) for call in calls)]
        return sum(len(text.encode(errors="replace")) for text in texts)

    def most_tokens(self, model: Model) -> Tokens:
        """The dearest way in which this request could be billed: the longest reply, and all input cached anew."""
        prompt = self.text_bytes // 2 + len(self.tools) * _MOST_TOKENS_OF_A_TOOL
        prompt += len(images_in(self.messages)) * _MOST_TOKENS_OF_AN_IMAGE
        config = model.config.merge(self.config)
        output = config.max_tokens or model.api.max_tokens_for_config(config) or model.api.max_tokens()
        return Tokens(0, output or _MOST_OUTPUT_TOKENS, cache_write=prompt, hour_cache_write=prompt)


def _without_blanks(message: ChatMessage) -> ChatMessage:
    """Anthropic and Bedrock reject a text block that is empty or all white space, and a message with no block."""
    blocks = [ContentText(text=message.content)] if isinstance(message.content, str) else message.content
    kept = [block for block in blocks if not isinstance(block, ContentText) or block.text.strip()]
    if kept and len(kept) == len(blocks):
        return message
    calls_a_tool = isinstance(message, ChatMessageAssistant) and message.tool_calls
    return message.model_copy(update={"content": kept if kept or calls_a_tool else _NO_TEXT})


def _strict(schema: JSONSchema) -> JSONSchema:
    """OpenAI's strict mode wants every object closed, every property required, and no defaults."""
    changes: dict[str, object] = {"default": None}
    if schema.properties is not None:
        properties = {name: _strict(inner) for name, inner in schema.properties.items()}
        changes |= {"properties": properties, "required": list(properties), "additionalProperties": False}
    if schema.items:
        changes["items"] = _strict(schema.items)
    if schema.anyOf:
        changes["anyOf"] = [_strict(option) for option in schema.anyOf]
    return schema.model_copy(update=changes)
