"""Serves the manual. `make manual` writes its files to `built/`."""
