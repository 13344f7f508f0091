"""Changing a canvas, and comparing two."""
