"""Work out how to call a solver, and which problem it solves. Grading never does this."""
