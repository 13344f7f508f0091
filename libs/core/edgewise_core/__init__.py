"""The canvas and its meaning. Everything here is pure: no I/O, clock or randomness."""
