"""The models that a tenant names, and what they use."""
