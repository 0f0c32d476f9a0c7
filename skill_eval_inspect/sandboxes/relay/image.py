"""Fits an image for the relay's forwarder."""

from skill_eval_inspect.sandboxes.docker.images import Images, Layer


def with_relay(images: Images, base: str) -> str:
    return images.build(Layer.of_ours("relay", base, TOOLS="debian:bookworm-slim"))
