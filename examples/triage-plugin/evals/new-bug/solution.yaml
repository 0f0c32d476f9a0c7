answer: Filed BUG-16, assigned to marta.
