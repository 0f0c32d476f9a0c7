"""Reads the files that users write, within limits, keeping each value's line for messages."""
