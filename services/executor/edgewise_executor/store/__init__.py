"""What PostgreSQL and Redis hold for runs: tables, queries and wake-ups."""
