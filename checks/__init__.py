"""Cases, claims, verdicts and diagnosis: everything that judges a solver."""
