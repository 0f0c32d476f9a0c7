"""Where things are inside a sandbox."""

WORKSPACE = "/workspace"
SKILLS = "/skills"
HOME = "/home/agent"
UID = 1000

MAX_DEPTH = 100
"""How many levels of folders are listed and copied. Tools on the host fail on much deeper trees."""
