"""Find each student's files in a folder or a course system's download."""
