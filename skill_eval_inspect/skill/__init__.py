"""A skill or plugin as its author wrote it."""
