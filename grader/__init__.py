"""Grade a class: intake, sandbox, results, pages and the command line."""
