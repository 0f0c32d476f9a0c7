"""Puts an agent's program into an image."""

from skill_eval_inspect.agents.adapters import CliAdapter, adapter_for
from skill_eval_inspect.config.settings import AgentName
from skill_eval_inspect.sandboxes.docker.images import Images, Layer, default_layer
from skill_eval_inspect.sandboxes.relay.image import with_relay


def image_with(agent: AgentName, base: str, images: Images) -> str:
    """Adds the agent's program and the relay's forwarder to the image. The built-in agent needs neither."""
    if not isinstance(adapter := adapter_for(agent), CliAdapter):
        return base
    release = adapter.release
    tools = images.build(Layer.of_ours("wheel", images.build(default_layer()), WHEEL=release.requirement))
    return with_relay(images, images.build(Layer.of_ours("agent", base, TOOLS=tools, BINARY=release.binary)))


async def link_skills(*_: object) -> None:
    """Does nothing: `CliAgent` links the skills when it starts."""
