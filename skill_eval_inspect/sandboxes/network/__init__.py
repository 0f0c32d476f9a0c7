"""Lets a sandbox that has no network reach the hosts named with `--allow-host`, through a proxy on this machine."""
