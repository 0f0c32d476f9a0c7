"""Helps an author to write a suite: a starter, a model's draft, and an audit with the edits that it calls for."""
