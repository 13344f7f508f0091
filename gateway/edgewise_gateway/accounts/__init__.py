"""Tenants, users, API keys and logins."""
