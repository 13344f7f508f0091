"""Keeps the index in step with the versions."""
