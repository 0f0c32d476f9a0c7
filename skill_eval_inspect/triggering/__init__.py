"""Whether the agent reaches for the skill, and descriptions that make it do so."""
