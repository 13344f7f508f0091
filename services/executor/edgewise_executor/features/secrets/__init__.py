"""Setting, listing and scrubbing secrets."""
