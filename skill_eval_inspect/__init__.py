"""Tells you whether an Agent Skill helps, what it costs, and whether a change broke it."""
