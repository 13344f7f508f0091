"""Three-way merges of canvases."""
