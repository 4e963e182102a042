"""A problem to set, the call that sets it, and the answer that comes back."""
