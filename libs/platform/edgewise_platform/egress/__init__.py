"""Calls to addresses that a tenant chose."""
