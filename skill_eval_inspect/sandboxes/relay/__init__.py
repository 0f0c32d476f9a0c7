"""Carries TCP connections from a sandbox that has no network to code on the host.

A small forwarder (`forwarder.pl`) listens in the sandbox, and one stream joins it to the host. `serving.relay` runs
it, and `image.with_relay` fits an image for it.
"""
