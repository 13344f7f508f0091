"""Workflows as a folder of YAML files, kept in step with an installation."""
