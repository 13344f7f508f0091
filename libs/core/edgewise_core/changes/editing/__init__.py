"""Changing a canvas by a batch of typed operations."""
