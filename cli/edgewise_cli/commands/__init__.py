"""The commands. Each module has those on one topic."""
