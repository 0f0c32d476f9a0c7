"""Reaches models, prices their calls and keeps the budget."""
