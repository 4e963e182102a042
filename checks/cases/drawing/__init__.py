"""Make new cases. This needs our solvers, so the student kit goes without it."""
