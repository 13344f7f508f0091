"""Drives runs durably, on any number of executors."""
