"""Indexes every version of every workflow, and answers questions about them."""
