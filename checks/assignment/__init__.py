"""Find and read an assignment. Its schema is in base/."""
