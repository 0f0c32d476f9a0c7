"""Puts an agent's program into an image."""

from skill_eval_inspect.agents.adapters import CliAdapter, adapter_for
from skill_eval_inspect.config.choices import AgentName
from skill_eval_inspect.sandboxes.docker.images import Images, Layer, default_layer
from skill_eval_inspect.sandboxes.relay.image import with_relay


def image_with(agent: AgentName, base: str, images: Images) -> str:
    """Adds the agent's program and the relay's forwarder to the image. The built-in agent needs neither."""
    if not isinstance(adapter := adapter_for(agent), CliAdapter):
        return base
    release, builder = adapter.release, images.build(default_layer())
    download = Layer.of_ours(
        f"agent-{release.manager}", builder, REQUIREMENT=release.requirement, BINARY=release.binary
    )
    installed = Layer.of_ours("agent", base, TOOLS=images.build(download), BINARY=release.binary)
    return with_relay(images, images.build(installed))
