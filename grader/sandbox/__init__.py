"""Confine student code."""
