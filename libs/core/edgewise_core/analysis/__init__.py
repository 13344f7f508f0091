"""What follows from a canvas without running it: its flow, what is readable where, and its mistakes."""
