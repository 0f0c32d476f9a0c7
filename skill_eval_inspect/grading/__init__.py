"""What a finished run left, and the verdicts on it."""
