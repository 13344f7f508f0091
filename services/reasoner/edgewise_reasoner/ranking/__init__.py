"""Learns from a tenant's workflows how likely each edge is. Pure arithmetic, on NumPy alone."""
