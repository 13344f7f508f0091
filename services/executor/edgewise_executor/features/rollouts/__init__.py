"""Compares a shadow or a canary with the live version, on the runs that really happen."""
