"""Decides in the caller's process, with no server."""
