"""The node types that a tenant can use."""
