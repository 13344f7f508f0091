"""What authors do next: the type of the next node, and what a new node reads."""
