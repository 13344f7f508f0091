"""A workflow's past, and what is live."""
