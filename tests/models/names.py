"""One model for each wire format."""

from inspect_ai.model import ChatMessageUser

ANTHROPIC = "anthropic/claude-sonnet-5-6"
RESPONSES = "openai/gpt-6.2-sol"
CHAT = "openai-api/own/model"
BEDROCK = "bedrock/global.anthropic.claude-sonnet-5-6"
GOOGLE = "google/gemini-3-flash-preview"
EVERY_WIRE = [ANTHROPIC, RESPONSES, CHAT, BEDROCK, GOOGLE]

HELLO = [ChatMessageUser(content="Hello.")]
