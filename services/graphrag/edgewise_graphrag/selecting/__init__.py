"""Evaluates a selection exactly, in one SQL statement, and says it in words."""
