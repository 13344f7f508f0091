"""Limits that a worker process sets on itself. It imports nothing heavy, so that a worker starts quickly."""

import resource
from contextlib import suppress


def confine(*, memory_bytes: int, cpu_seconds: int | None = None) -> None:
    """The CPU limit ends a worker whose parent was killed, and so can no longer time it."""
    limits = {resource.RLIMIT_AS: memory_bytes, resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: cpu_seconds}
    for kind, most in limits.items():
        if most is not None:
            with suppress(
                ValueError, OSError
            ):  # it is lower already, or this is macOS, which has no RLIMIT_AS
                resource.setrlimit(kind, (most, most))
