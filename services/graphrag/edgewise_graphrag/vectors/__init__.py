"""Turns texts into vectors, and finds the nearest ones."""
