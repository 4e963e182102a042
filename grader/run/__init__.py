"""Mark a class, here or on a cluster, and bring the output folder up to date."""
