"""Branches of a workflow, and merges between them and the main line."""
