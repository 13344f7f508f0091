"""Keeps each tenant's model up to date, and its verdicts on suggestions."""
