"""Call one function on its cases, and judge each claim."""
