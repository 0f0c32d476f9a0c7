"""The text of PDF and Office files, for checks, the grader and reports."""
