"""The settings of a skill, and the options of a command."""
