"""Replays recorded runs through another version."""
