"""Trying one node by itself, with no run."""
