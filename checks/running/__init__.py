"""Call a solver and bring back plain numbers."""
