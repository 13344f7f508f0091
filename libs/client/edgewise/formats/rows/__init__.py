"""Data sets: rows of CSV, XLSX, JSON Lines or JSON, typed by a workflow's contract."""
