"""An autograder for Gradescope: the zip, what runs inside it, and the results that it writes."""
