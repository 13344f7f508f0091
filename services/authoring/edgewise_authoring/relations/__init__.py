"""Edges and their history."""
