"""Masks the sensitive fields of runs, and erases runs."""
