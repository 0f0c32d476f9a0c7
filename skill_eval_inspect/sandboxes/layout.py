"""Where things are inside a sandbox."""

WORKSPACE = "/workspace"
SKILLS = "/skills"
HOME = "/home/agent"
UID = 1000
