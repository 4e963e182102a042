"""Pick out of a notebook or script the statements that the graded functions need."""
