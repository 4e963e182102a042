"""From judged claims to a scored report on a whole submission."""
