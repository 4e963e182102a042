"""`pytest --lasso-solver`, and `solver_tests`."""
