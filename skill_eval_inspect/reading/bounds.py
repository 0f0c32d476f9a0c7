"""Limits on what is read. Each is far above real use, and makes oversized input fail at once."""

DOCUMENT_BYTES = 10_000_000
EXPANDED_YAML_BYTES = 20_000_000
NESTING = 64
CASES = 5_000
ASSERTIONS_PER_CASE = 1_000
QUERIES = 5_000
FILES = 50_000
"""In one case's fixtures, or in one skill."""
FILE_BYTES = 2_000_000_000
"""The total size of those files."""
SCAFFOLD_BYTES = 2_000_000
SCANNED_BYTES = 2_000_000
"""How much of one file `lint` searches."""
REGEX_SECONDS = 2.0
REGEX_REPEATS = 100_000
GLOB_ALTERNATIVES = 256
