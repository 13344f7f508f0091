"""Tells other systems when a run waits or ends."""
