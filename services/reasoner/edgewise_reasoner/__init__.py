"""Suggests and explains edges."""
