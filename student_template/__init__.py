"""What students start from."""
