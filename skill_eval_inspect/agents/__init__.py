"""The solvers: the built-in agent, Claude Code, Codex and the simulated user."""
