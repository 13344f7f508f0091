"""Change requests, and the approval that a publication may need."""
