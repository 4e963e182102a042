"""The stored cases: their format, where they are kept, and drawing new ones."""
