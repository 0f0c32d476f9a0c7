"""Flags in, one library call, output and an exit code out."""
