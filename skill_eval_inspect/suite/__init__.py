"""What the user wrote (skill, cases, trigger queries, config) as frozen models."""
