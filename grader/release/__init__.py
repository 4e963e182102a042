"""What students are handed."""
