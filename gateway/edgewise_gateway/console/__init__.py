"""Serves the web console. `console/build.py` writes its files to `built/`."""
