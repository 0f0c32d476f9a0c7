answer: That is already reported, as BUG-12.
