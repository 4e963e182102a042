"""Show that an assignment is sound before it goes out."""
