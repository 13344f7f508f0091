"""Saving, reading and listing workflows."""
