"""Finds the skills that a command is about."""
