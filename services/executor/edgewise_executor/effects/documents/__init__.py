"""The effects that read files and knowledge."""
