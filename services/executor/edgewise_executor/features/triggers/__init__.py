"""Starts runs from webhooks and schedules."""
