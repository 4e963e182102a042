"""Read the sheets that staff bring, and match their rows to students."""
