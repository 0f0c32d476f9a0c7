"""What is stored: runs, their steps and verdicts, and the results computed from them."""
