"""What a case expects, and the checks that code can decide."""
