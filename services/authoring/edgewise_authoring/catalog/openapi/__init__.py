"""OpenAPI documents as node types."""
