"""What Edgewise is measured against. Each runs in a process of its own, on the same PostgreSQL."""
