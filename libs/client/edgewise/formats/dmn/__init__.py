"""Reads DMN 1.1 to 1.5. `docs/dmn.md` says what becomes of each element."""
