"""The effects that read files and knowledge, and the table of handlers for data, code and activities."""
