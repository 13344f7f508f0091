"""Does what the walk cannot compute by itself."""
