"""Answers questions from the index."""
