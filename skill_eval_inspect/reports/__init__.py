"""A benchmark as people and CI systems read it."""
