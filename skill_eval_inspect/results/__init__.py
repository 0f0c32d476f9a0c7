"""From Inspect logs to run records, and from run records to the benchmark."""
