"""What the page holds of each run: its steps, answer and files, within a limit on the page's size."""
