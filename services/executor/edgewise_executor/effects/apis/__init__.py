"""Calls the operations of OpenAPI documents."""
