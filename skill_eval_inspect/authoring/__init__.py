"""Writes a user's files: starters, recorded scores and editors' schemas."""
