"""The tool and agent nodes, and what they can call."""
