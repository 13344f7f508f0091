"""Candidates come from ports and paths; a choice among them completes the canvas."""
