"""The activities that clone, measure and scan source code."""
