"""What goes back to a course system: a filled gradebook and a zip of feedback."""
