"""Turns the pages and documents that a run left into pictures, in a container with no network."""
