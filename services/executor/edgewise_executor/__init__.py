"""Runs workflows and keeps their runs."""
