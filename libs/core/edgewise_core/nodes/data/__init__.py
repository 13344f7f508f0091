"""Nodes that reshape values, run code, or read files and knowledge."""
