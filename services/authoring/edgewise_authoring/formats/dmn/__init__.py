"""DMN 1.1 to 1.5, in and out. `docs/dmn.md` says what becomes of each element."""
