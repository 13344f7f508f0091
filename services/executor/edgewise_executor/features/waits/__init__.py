"""What runs ask of people."""
