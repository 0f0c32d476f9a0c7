"""The values that flags and settings choose among. This imports nothing, so that `--help` need not wait."""

from typing import Literal

AgentName = Literal["builtin", "claude-code", "codex", "gemini-cli", "opencode"]
AgentChoice = Literal["auto", AgentName]
Delivery = Literal["loaded", "discover", "instructed", "agents-md"]
Effort = Literal["low", "medium", "high", "xhigh", "max"]
