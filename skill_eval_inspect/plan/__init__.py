"""Settles what a command will run, before anything does. Nothing here imports Inspect."""
