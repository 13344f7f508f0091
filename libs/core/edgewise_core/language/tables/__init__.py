"""Decision tables: how one is written, what it means, and how its rules are found quickly."""
