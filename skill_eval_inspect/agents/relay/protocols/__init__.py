"""The model APIs that an agent CLI may speak to the relay."""

from importlib import import_module

from skill_eval_inspect.agents.relay.protocols.base import WireProtocol

_MODULES = {
    "/v1/messages": "anthropic",
    "/v1/responses": "responses",
    "/v1/chat/completions": "chat",
    ":generateContent": "google",
    ":streamGenerateContent": "google",
}


def protocol_for(path: str) -> WireProtocol | None:
    """Each is imported on first use, because a provider's SDK takes a second to load."""
    for ending, module in _MODULES.items():
        if path.endswith(ending):
            protocol: WireProtocol = import_module(f"{__name__}.{module}").PROTOCOL
            return protocol
    return None
