"""How counts, quotations and suggestions are worded in messages."""
