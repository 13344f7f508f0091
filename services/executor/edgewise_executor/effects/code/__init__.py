"""Runs the code of `code` nodes, always in another process."""
