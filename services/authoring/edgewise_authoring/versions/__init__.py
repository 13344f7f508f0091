"""Making versions."""
