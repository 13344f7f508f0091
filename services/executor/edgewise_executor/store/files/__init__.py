"""Files: those that callers upload, and those that runs make."""
