"""Workflows, their versions and relations, the catalog, and import."""
