"""Reads suites and trigger queries in the formats of other tools and authors."""
