"""The audit log: who changed or read what."""
